package browsertest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/require"
)

// session is a connection to a browser by WebDriver BiDi, which both browsers speak.
type session struct {
	socket     *websocket.Conn
	sent       int
	pageErrors []string
}

// send makes a call and waits for its result, noting the pages' errors meanwhile.
func (s *session) send(method string, params object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*patience)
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

func startChromium(t *testing.T) *session {
	t.Helper()
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + profile(t)}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium will not start as root with its sandbox
	}
	options := object{"binary": find(t, "chromium", "chromium-browser", "google-chrome"), "args": args}
	driver := exec.Command(find(t, "chromedriver"), "--port=0")
	return connect(t, driver, `started successfully on port (\d+)`, object{"goog:chromeOptions": options})
}

// Firefox is kept from calling home, and from opening anything of its own.
const firefoxPreferences = `
user_pref("network.proxy.type", 0);
user_pref("network.dns.disabled", true);
user_pref("browser.newtabpage.enabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

func startFirefox(t *testing.T) *session {
	t.Helper()
	dir := profile(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "user.js"), []byte(firefoxPreferences), 0o600))
	firefox := exec.Command(find(t, "firefox-esr", "firefox"), "--headless", "--no-remote", "--profile", dir, "--remote-debugging-port=0")
	firefox.Env = append(os.Environ(), "HOME="+dir)
	return connect(t, firefox, `WebDriver BiDi listening on ws://127.0.0.1:(\d+)`, object{})
}

// profile is not t.TempDir, which fails a test if a browser's last process still writes there.
func profile(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "browsertest")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func find(t *testing.T, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	require.Empty(t, os.Getenv("CI"), "%s must be on PATH in CI", names[0])
	t.Skipf("no %s on PATH, so the page is not tested in it", names[0])
	return ""
}

// connect starts a program that announces its port, and opens a session there.
func connect(t *testing.T, cmd *exec.Cmd, announcement string, capabilities object) *session {
	t.Helper()
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())
	stop := func() { _ = cmd.Process.Kill() }
	t.Cleanup(func() { stop(); _ = cmd.Wait() })
	defer time.AfterFunc(2*patience, stop).Stop()

	var port []string
	for lines, pattern := bufio.NewScanner(output), regexp.MustCompile(announcement); port == nil; {
		require.True(t, lines.Scan(), "%s named no port", cmd.Path)
		port = pattern.FindStringSubmatch(lines.Text())
	}
	go func() { _, _ = io.Copy(io.Discard, output) }()

	socket, _, err := websocket.Dial(t.Context(), "ws://127.0.0.1:"+port[1]+"/session", nil)
	require.NoError(t, err)
	socket.SetReadLimit(-1)
	s := &session{socket: socket}
	capabilities["webSocketUrl"], capabilities["unhandledPromptBehavior"] = true, object{"default": "accept"}
	t.Cleanup(func() {
		_ = s.send("browser.close", object{}, nil) // the browser may go before it answers
		_ = socket.CloseNow()
	})
	require.NoError(t, s.send("session.new", object{"capabilities": object{"alwaysMatch": capabilities}}, nil))
	return s
}
