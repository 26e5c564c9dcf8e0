# Each of Julia's threads multiplies matrices of its own, and prints a line for each product.
using LinearAlgebra

Threads.@threads :static for _ in 1:Threads.nthreads()
    factor, product = rand(400, 400), zeros(400, 400)
    while true
        mul!(product, factor, factor)
        ccall(:write, Cssize_t, (Cint, Cstring, Csize_t), 1, ".\n", 2)
    end
end
