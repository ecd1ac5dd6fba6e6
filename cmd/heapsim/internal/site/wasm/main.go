//go:build js && wasm

// Command wasm answers the playground's requests inside a browser's worker.
// It defines the function that ../worker.js calls.
package main

import (
	"context"
	"encoding/json"
	"syscall/js"
	"time"

	"github.com/heapsim/heapsim/cmd/heapsim/internal/playground"
	"github.com/heapsim/heapsim/cmd/heapsim/internal/script"
)

// These suit a phone. Each call of a script also takes room on the browser's
// own stack, which is small.
var limits = script.Limits{Steps: 20_000_000, Depth: 1000, Memory: 256 << 20, Size: 1 << 20, Time: 10 * time.Second}

const maxCalls = 20_000

func main() {
	js.Global().Set("heapsimRun", js.FuncOf(func(_ js.Value, args []js.Value) any {
		request, reply := args[0].String(), args[1]
		go func() { // since a callback must not wait
			if recording, err := answer(request); err != nil {
				reply.Invoke(map[string]any{"error": err.Error()})
			} else {
				reply.Invoke(map[string]any{"recording": string(recording)})
			}
		}()
		return nil
	}))
	select {}
}

func answer(text string) ([]byte, error) {
	var request playground.Request
	if err := json.Unmarshal([]byte(text), &request); err != nil {
		return nil, err
	}
	return request.Answer(context.Background(), limits, maxCalls)
}
