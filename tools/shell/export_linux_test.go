package shell

import (
	"fmt"
	"os"
	"testing"
)

// MeansVariable, set to a version and whether there are namespaces, has the
// tests make do with less than the system offers.
const MeansVariable = "CLAWGATE_TEST_MEANS"

func init() {
	var m means
	if _, err := fmt.Sscan(os.Getenv(MeansVariable), &m.Landlock, &m.Namespaces); err == nil {
		kernelLandlock, systemMeans = func() int { return m.Landlock }, func() means { return m }
	}
	// A keeper has its command's environment, so the tests can put their own folders in the system's place.
	for name, folder := range map[string]*string{"TEST_ETC": &settingsFolder, "TEST_RUN": &serviceSockets} {
		if path := os.Getenv(name); path != "" {
			*folder = path
		}
	}
}

// Means returns what confinement makes use of.
func Means() (landlock int, namespaces bool) { return systemMeans().Landlock, systemMeans().Namespaces }

// AddSystemFolder counts a folder among those like /usr, for one test.
func AddSystemFolder(t *testing.T, folder string) {
	before := systemPaths
	systemPaths = append([]string{folder}, before...)
	t.Cleanup(func() { systemPaths = before })
}
