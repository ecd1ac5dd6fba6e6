package browsertest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// session is a connection to a browser by WebDriver BiDi, which both browsers speak.
type session struct {
	socket     *websocket.Conn
	sent       int
	pageErrors []string
}

// send makes a call and waits for its result, noting the pages' errors meanwhile.
func (s *session) send(method string, params object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	s.sent++
	err := wsjson.Write(ctx, s.socket, object{"id": s.sent, "method": method, "params": params})
	for err == nil {
		var message struct {
			ID             int
			Error, Message string
			Result         json.RawMessage
			Params         struct{ Level, Text string }
		}
		switch err = wsjson.Read(ctx, s.socket, &message); {
		case message.Params.Level == "error":
			s.pageErrors = append(s.pageErrors, message.Params.Text)
		case message.Error != "":
			err = fmt.Errorf("%s: %s", message.Error, message.Message)
		case message.ID == s.sent && result == nil:
			return nil
		case message.ID == s.sent:
			return json.Unmarshal(message.Result, result)
		}
	}
	return fmt.Errorf("%s: %w", method, err)
}

// begin opens the session, and has every page report its errors there.
func (s *session) begin(capabilities object) error {
	capabilities["webSocketUrl"], capabilities["unhandledPromptBehavior"] = true, object{"default": "accept"}
	return errors.Join(
		s.send("session.new", object{"capabilities": object{"alwaysMatch": capabilities}}, nil),
		s.send("session.subscribe", object{"events": []string{"log.entryAdded"}}, nil),
		s.send("script.addPreloadScript", object{"functionDeclaration": `() => {
			addEventListener("unhandledrejection", (event) => console.error(String(event.reason)));
			addEventListener("securitypolicyviolation", (event) => console.error(event.violatedDirective));
		}`}, nil))
}

func (s *session) close() {
	_ = s.send("browser.close", object{}, nil) // the browser may go before it answers
	_ = s.socket.CloseNow()
}
