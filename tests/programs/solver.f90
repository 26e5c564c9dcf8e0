! Two arrays from one statement, of which one is filled serially; and two in a common block.
module fields
  implicit none
  integer, parameter :: n = 16 * 1024 * 1024
  real(8), allocatable :: u(:), &
                          v(:)
contains
  subroutine relax()
    integer :: i
    !$omp parallel do schedule(static)
    do i = 1, n
      u(i) = 0.5d0 * u(i) + v(i) ! line: relax
    end do
  end subroutine
end module

program solver
  use fields
  implicit none
  integer :: i
  real :: seconds
  real(8) :: low(262144), high(262144)
  common /levels/ low, high
  allocate(u(n), &
           v(n)) ! line: allocate
  !$omp parallel do schedule(static)
  do i = 1, n
    u(i) = 1
  end do
  do i = 1, n
    v(i) = i ! line: fill
  end do
  low = 1
  high = 2
  seconds = 0
  do while (seconds < 3)
    call relax()
    high = high + low
    call cpu_time(seconds)
  end do
  print *, high(1) ! gfortran says where the members lie only if an address is passed on
end program
