! A Fortran program whose field is stepped by weft. The field is a sine mode, whose decay is known.
program fortran_heat
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none

  interface
    integer(c_int) function diffuse(field, result, nx, ny, rate_x, rate_y) bind(C)
      import :: c_double, c_int
      integer(c_int), value :: nx, ny
      real(c_double), intent(in) :: field(nx, ny)
      real(c_double), intent(inout) :: result(nx, ny)
      real(c_double), value :: rate_x, rate_y
    end function diffuse
  end interface

  integer(c_int), parameter :: nx = 96, ny = 40, steps = 200
  real(c_double), parameter :: rate_x = 0.3_c_double, rate_y = 0.1_c_double
  real(c_double), parameter :: pi = acos(-1.0_c_double), kx = pi / (nx - 1), ky = pi / (ny - 1)
  real(c_double), allocatable :: mode(:, :), u(:, :), next(:, :)
  real(c_double) :: decay
  integer :: i, j, step

  allocate (mode(nx, ny), source=0.0_c_double)
  do concurrent (i = 2:nx - 1, j = 2:ny - 1)
    mode(i, j) = sin(kx * (i - 1)) * sin(ky * (j - 1))
  end do
  allocate (u, next, source=mode)

  do step = 1, steps, 2
    if (diffuse(u, next, nx, ny, rate_x, rate_y) /= 0) error stop
    if (diffuse(next, u, nx, ny, rate_x, rate_y) /= 0) error stop
  end do

  decay = (1 - 4 * rate_x * sin(kx / 2)**2 - 4 * rate_y * sin(ky / 2)**2)**steps
  print '(a, i0, a, f12.10, a, f12.10, a)', 'After ', steps, ' steps the amplitude is ', &
    maxval(u) / maxval(mode), ' (exactly ', decay, ')'
  if (.not. all(abs(u - decay * mode) < 1e-12_c_double)) error stop 'the field is wrong'
  deallocate (mode, u, next)
end program fortran_heat
