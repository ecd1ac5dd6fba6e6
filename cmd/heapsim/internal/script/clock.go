package script

import (
	"io"
	"sync"
	"time"
)

// clock measures the time for which a script has run. The script prints through
// it, since it stands still while a reader such as a pager keeps the script waiting.
type clock struct {
	mu      sync.Mutex
	running time.Duration
	last    time.Time
	out     io.Writer
}

func (c *clock) restart(out io.Writer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running, c.last, c.out = 0, time.Now(), out
}

// read returns the running time. It first waits for any write that is under way.
func (c *clock) read() time.Duration {
	const longestGap = 2 * time.Second // a longer one means that the process was suspended
	c.mu.Lock()
	defer c.mu.Unlock()
	gap := time.Since(c.last)
	c.running, c.last = c.running+min(gap, longestGap), c.last.Add(gap)
	return c.running
}

func (c *clock) Write(text []byte) (int, error) {
	c.read()
	c.mu.Lock()
	defer c.mu.Unlock()
	n, err := c.out.Write(text)
	c.last = time.Now()
	return n, err
}
