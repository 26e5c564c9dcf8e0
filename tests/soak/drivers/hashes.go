// Hashes blocks in batches, with a goroutine for each block. Prints a line for each batch.
package main

import (
	"crypto/sha512"
	"fmt"
	"sync"
)

func main() {
	for {
		var batch sync.WaitGroup
		for i := 0; i < 256; i++ {
			batch.Add(1)
			go func() {
				defer batch.Done()
				sha512.Sum512(make([]byte, 1<<15))
			}()
		}
		batch.Wait()
		fmt.Println(".")
	}
}
