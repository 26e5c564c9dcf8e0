# Compiles one small file very often, and prints a line each time.
source := $(dir $(lastword $(MAKEFILE_LIST)))products.c
objects := $(addsuffix .o,$(shell seq 20000))

all: $(objects)
$(objects):
	@gcc -O2 -c $(source) -o /dev/null && echo .
