package style

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWrapCountsColumnsAndKeepsInnerSpaces(t *testing.T) {
	wide := strings.Repeat("語", 35)
	assert.Equal(t, []string{"> a  b " + wide, "  next"}, Wrap("> ", "  ", "a  b "+wide+"  next"))
	assert.Equal(t, []string{"a", strings.Repeat("語", 39) + ".."}, Wrap("", "", "a "+wide+wide))
}
