! The STREAM triad in Fortran. kernel.c hands these routines to numawhy.
!
! numawhy counts from 0 and leaves out the end, so its range is first + 1 to last here.
module triad
  use iso_c_binding
  implicit none
contains
  subroutine triad_fill(array, first, last) bind(c)
    type(c_ptr), intent(in) :: array(3)
    integer(c_int64_t), value :: first, last
    real(c_double), pointer, contiguous :: b(:), c(:)
    call c_f_pointer(array(2), b, [last])
    call c_f_pointer(array(3), c, [last])
    b(first + 1:last) = 1
    c(first + 1:last) = 2
  end subroutine

  subroutine triad_step(array, first, last) bind(c)
    type(c_ptr), intent(in) :: array(3)
    integer(c_int64_t), value :: first, last
    real(c_double), pointer, contiguous :: a(:), b(:), c(:)
    integer(c_int64_t) :: i
    call c_f_pointer(array(1), a, [last])
    call c_f_pointer(array(2), b, [last])
    call c_f_pointer(array(3), c, [last])
    do i = first + 1, last
      a(i) = b(i) + 3 * c(i)
    end do
  end subroutine

  logical(c_bool) function triad_check(array, count, steps) bind(c)
    type(c_ptr), intent(in) :: array(3)
    integer(c_int64_t), value :: count, steps
    real(c_double), pointer, contiguous :: a(:)
    call c_f_pointer(array(1), a, [count])
    triad_check = steps > 0 .and. all(a == 7)
  end function
end module
