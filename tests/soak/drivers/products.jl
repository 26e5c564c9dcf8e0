# products.jl ORDER: each of Julia's threads multiplies matrices of its own, and prints a line for each product.
using LinearAlgebra

const order = parse(Int, ARGS[1])

Threads.@threads :static for _ in 1:Threads.nthreads()
    factor, product = rand(order, order), zeros(order, order)
    while true
        mul!(product, factor, factor)
        ccall(:write, Cssize_t, (Cint, Cstring, Csize_t), 1, ".\n", 2)
    end
end
