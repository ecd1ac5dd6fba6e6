//go:build windows || wasm || sparse

package chunk

// Sparse is true on a host where untouched pages of an arena would cost memory,
// so that an arena has a [Gap]. The build tag of that name tests this on Linux.
const Sparse = true
