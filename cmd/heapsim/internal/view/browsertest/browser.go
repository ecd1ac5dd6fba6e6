package browsertest

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"
)

// browser is started by the first test that needs it. Tests use it one at a time.
type browser struct {
	command func(t *testing.T, profile string) (cmd *exec.Cmd, capabilities object)
	portIn  *regexp.Regexp // what the command prints once it listens
	session *session
	undo    []func()
}

var (
	chromium = &browser{command: chromiumCommand, portIn: regexp.MustCompile(`started successfully on port (\d+)`)}
	firefox  = &browser{command: firefoxCommand, portIn: regexp.MustCompile(`WebDriver BiDi listening on ws://127.0.0.1:(\d+)`)}
	shared   bool
)

// Main is for a TestMain. It has the package's tests share each browser, since
// starting one takes longer than most tests do.
func Main(m *testing.M) {
	shared = true
	defer chromium.stop()
	defer firefox.stop()
	m.Run()
}

func chromiumCommand(t *testing.T, profile string) (*exec.Cmd, object) {
	t.Helper()
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + profile}
	args = append(args, "--remote-debugging-pipe") // so that it ends when its driver does
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium will not start as root with its sandbox
	}
	options := object{"binary": find(t, "chromium", "chromium-browser", "google-chrome"), "args": args}
	return exec.Command(find(t, "chromedriver"), "--port=0"), object{"goog:chromeOptions": options}
}

// Firefox is kept from calling home, and from opening anything of its own.
const firefoxPreferences = `
user_pref("network.proxy.type", 0);
user_pref("network.dns.disabled", true);
user_pref("browser.newtabpage.enabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

func firefoxCommand(t *testing.T, profile string) (*exec.Cmd, object) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o600))
	cmd := exec.Command(find(t, "firefox-esr", "firefox"), "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0")
	cmd.Env = append(os.Environ(), "HOME="+profile)
	return cmd, object{}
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

// connect returns the browser's session, and starts it if need be.
func (b *browser) connect(t *testing.T) *session {
	t.Helper()
	t.Cleanup(func() {
		if !shared || t.Failed() { // a failure may have left it in any state
			b.stop()
		}
	})
	if b.session != nil {
		return b.session
	}
	profile, err := os.MkdirTemp("", "browsertest")
	require.NoError(t, err)
	b.undo = append(b.undo, func() { _ = os.RemoveAll(profile) })
	cmd, capabilities := b.command(t, profile)

	socket, _, err := websocket.Dial(t.Context(), "ws://127.0.0.1:"+b.start(t, cmd)+"/session", nil)
	require.NoError(t, err)
	socket.SetReadLimit(-1)
	s := &session{socket: socket}
	b.undo = append(b.undo, s.close)
	require.NoError(t, s.begin(capabilities))
	b.session = s
	return s
}

// start returns the port that a command announces.
func (b *browser) start(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())
	kill := func() { _ = cmd.Process.Kill() }
	b.undo = append(b.undo, func() { kill(); _ = cmd.Wait() })
	defer time.AfterFunc(patience, kill).Stop()

	var port []string
	for lines := bufio.NewScanner(output); port == nil; {
		require.True(t, lines.Scan(), "%s named no port", cmd.Path)
		port = b.portIn.FindStringSubmatch(lines.Text())
	}
	go func() { _, _ = io.Copy(io.Discard, output) }()
	return port[1]
}

func (b *browser) stop() {
	for _, undo := range slices.Backward(b.undo) {
		undo()
	}
	b.session, b.undo = nil, nil
}
