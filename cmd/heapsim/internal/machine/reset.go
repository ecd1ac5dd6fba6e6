package machine

import "github.com/heapsim/heapsim/tracker"

// Reset empties the heap, and forgets every block, finding and statistic.
// Sites and watchers stay.
func (m *Machine) Reset() {
	m.Tracker.Reset()
	m.rawStats = tracker.Stats{}
}
