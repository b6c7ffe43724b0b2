package self

import "runtime/debug"

// release is set by the linker in a release's build.
var release string

// Version is the release's, or else the one that the Go toolchain stamped from the module or the checkout.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
