//go:build !windows && !wasm && !sparse

package chunk

// Sparse is false on a host that gives pages as they are touched, so that an
// arena needs no [Gap].
const Sparse = false
