// The random-access iterator over a source of elements, in either space.
#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

#include <weft/core/config.hpp>
#include <weft/core/space.hpp>

#ifdef __CUDACC__
#include <thrust/device_ptr.h>

#include <cuda/std/optional>
#endif

namespace weft::detail::sealed {

/// The part of an iterator that reads. It can be called only in `Space`.
template <class Space, class Source>
class element_reader {
  static_assert(never<Source>,
                "weft: iterating over device elements needs nvcc; move this code to a .cu file");
};

template <class Source>
class element_reader<host, Source> {
 public:
  using iterator_category = std::random_access_iterator_tag;

  element_reader() = default;
  explicit element_reader(const Source& source) : source_(&source) {}

  typename Source::reference operator*() const { return source_->at(position_); }
  typename Source::reference operator[](std::ptrdiff_t n) const {
    return source_->at(position_ + n);
  }

 protected:
  std::ptrdiff_t position_ = 0;

 private:
  const Source* source_ = nullptr;
};

#ifdef __CUDACC__
/// It reaches a kernel by value, so it holds the source.
template <class Source>
class element_reader<device, Source> {
 public:
  /// With this, Thrust chooses the GPU when it is given no policy. CCCL 3.0 takes a plain
  /// `random_access_device_iterator_tag` for the host's.
  using iterator_category = std::iterator_traits<::thrust::device_ptr<int>>::iterator_category;

  element_reader() = default;
  explicit element_reader(const Source& source) : source_(source) {}
  element_reader(const element_reader&) = default;
  ~element_reader() = default;

  /// A lambda in the source can be copied, but not assigned.
  WEFT_HD element_reader& operator=(const element_reader& other) {
    if (this == &other) return *this;
    position_ = other.position_;
    source_.reset();
    if (other.source_.has_value()) source_.emplace(*other.source_);
    return *this;
  }

  __device__ typename Source::reference operator*() const { return source_->at(position_); }
  __device__ typename Source::reference operator[](std::ptrdiff_t n) const {
    return source_->at(position_ + n);
  }

 protected:
  std::ptrdiff_t position_ = 0;

 private:
  ::cuda::std::optional<Source> source_;
};
#endif

/// Algorithms call each other unqualified, so argument-dependent lookup must not see `Source`. A
/// member class hides it.
template <class Space, class Source>
struct iteration_over {
  class iterator : public element_reader<Space, Source> {
   public:
    using iterator_concept = std::random_access_iterator_tag;
    using reference = typename Source::reference;
    using value_type = std::remove_cvref_t<reference>;
    using pointer = std::add_pointer_t<reference>;
    using difference_type = std::ptrdiff_t;

    iterator() = default;
    iterator(internal_t, const Source& source) : element_reader<Space, Source>(source) {}

    WEFT_HD iterator& operator+=(difference_type n) {
      this->position_ += n;
      return *this;
    }
    WEFT_HD iterator& operator-=(difference_type n) { return *this += -n; }
    WEFT_HD iterator& operator++() { return *this += 1; }
    WEFT_HD iterator& operator--() { return *this -= 1; }
    WEFT_HD iterator operator++(int) { return ++*this - 1; }
    WEFT_HD iterator operator--(int) { return --*this + 1; }

    friend WEFT_HD iterator operator+(iterator at, difference_type n) { return at += n; }
    friend WEFT_HD iterator operator+(difference_type n, iterator at) { return at += n; }
    friend WEFT_HD iterator operator-(iterator at, difference_type n) { return at -= n; }
    friend WEFT_HD difference_type operator-(const iterator& a, const iterator& b) {
      return a.position_ - b.position_;
    }

    // Device code cannot call the members of `std::strong_ordering`.
    friend WEFT_HD bool operator==(const iterator& a, const iterator& b) { return a - b == 0; }
    friend WEFT_HD bool operator<(const iterator& a, const iterator& b) { return a - b < 0; }
    friend WEFT_HD bool operator>(const iterator& a, const iterator& b) { return a - b > 0; }
    friend WEFT_HD bool operator<=(const iterator& a, const iterator& b) { return a - b <= 0; }
    friend WEFT_HD bool operator>=(const iterator& a, const iterator& b) { return a - b >= 0; }
  };
};

}  // namespace weft::detail::sealed
