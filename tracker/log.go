package tracker

// log records one call, if there is a logger. Calls on the hot path test for
// that first, to spare the arguments.
func (t *Tracker) log(call string, p Ptr, size uint64, err error, more ...any) {
	if t.options.Logger == nil {
		return
	}
	attributes := append([]any{"id", p.id, "address", p.String(), "size", size}, more...)
	attributes = append(attributes, "at", t.sites.site(t.here).Top().String())
	if err != nil {
		attributes = append(attributes, "error", err.Error())
	}
	t.options.Logger.Info(call, attributes...)
}

func (t *Tracker) logFinding(f *Finding) {
	if t.options.Logger != nil {
		t.options.Logger.Warn(string(f.Kind), "message", f.Message, "at", f.At.Top().String())
	}
}
