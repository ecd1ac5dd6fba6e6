package trace

// ahead fills a few buffers before they are asked for, in order, on another
// core if there is one. No goroutine waits for the consumer, so an abandoned
// ahead needs no closing.
type ahead[T any] struct {
	fill  func(buffer []T) ([]T, error)
	queue []*filling[T] // the first is the one that the consumer has
}

type filling[T any] struct {
	done   chan struct{}
	buffer []T
	err    error
}

// buffersAhead lets one side go on while the other has a slow moment.
const buffersAhead = 8

// next returns the next buffer, which is valid until next is called again, and
// the error that fill gave with it. From then on there is only that error.
func (a *ahead[T]) next() ([]T, error) {
	if len(a.queue) > 0 {
		a.start(a.queue[0].buffer[:0])
		a.queue = a.queue[1:]
	}
	for len(a.queue) < buffersAhead {
		a.start(nil)
	}
	first := a.queue[0]
	<-first.done
	return first.buffer, first.err
}

func (a *ahead[T]) start(buffer []T) {
	var previous *filling[T]
	if len(a.queue) > 0 {
		previous = a.queue[len(a.queue)-1]
	}
	f := &filling[T]{done: make(chan struct{})}
	a.queue = append(a.queue, f)
	go func() {
		defer close(f.done)
		if previous != nil {
			<-previous.done
			f.err = previous.err
		}
		if f.err == nil {
			f.buffer, f.err = a.fill(buffer)
		}
	}()
}

// wait returns once fill is at rest, so that what it owns may be looked at.
func (a *ahead[T]) wait() {
	if len(a.queue) > 0 {
		<-a.queue[len(a.queue)-1].done
	}
}
