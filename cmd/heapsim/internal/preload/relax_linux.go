//go:build !amd64

package preload

// relax is one turn of a spin, and takes about as long as x86's PAUSE.
//
//go:noinline
func relax() {
	for range 16 {
	}
}
