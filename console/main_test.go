package console_test

import (
	"testing"

	"github.com/clawgate/clawgate/internal/consoletest"
)

func TestMain(m *testing.M) { consoletest.Main(m) }
