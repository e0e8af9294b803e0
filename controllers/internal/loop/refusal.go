package loop

import (
	"errors"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Refused reports whether the API server turned a request down for a reason that will be the same on the next try.
//
// An admission webhook or policy chooses its own status code, and may give that of a conflict, a missing object or a
// server's failure. Only the API server's words show that it was admission that refused.
func Refused(err error) bool {
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return true
	}
	answer, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && deniedByAdmission.MatchString(answer.Error())
}

var deniedByAdmission = regexp.MustCompile(
	`admission webhook "[^"]*" denied the request|AdmissionPolicy '[^']*'.* denied request`,
)
