// Package fault words what can be wrong with a document of any format. Each error
// continues a sentence that starts with the file's name.
package fault

import (
	"errors"
	"fmt"

	"github.com/clawgate/clawgate/internal/text"
)

// ErrEncrypted is for a file that opens only with a password.
var ErrEncrypted = errors.New("is encrypted; ask for a copy saved without a password")

// Damaged is for a file that is not what its format demands. The cause may quote the file.
func Damaged(cause any) error {
	return fmt.Errorf("is damaged (%s); ask for another copy", text.Excerpt(fmt.Sprint(cause), 120))
}
