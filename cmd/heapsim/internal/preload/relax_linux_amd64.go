package preload

// relax is one turn of a spin. It leaves the core to its other hardware thread,
// which may be the very one that is waited for.
func relax()
