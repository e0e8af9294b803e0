package podsecurity

import (
	"encoding/json"
	"errors"
	"regexp"

	corev1 "k8s.io/api/core/v1"
)

// hugeExponent is a quantity that would take hours to parse. The API server checks none in a custom kind.
var hugeExponent = regexp.MustCompile(`:\s*"[-+]?[0-9.]+[eE][-+]?[0-9]{4,}"`)

// DecodeTemplate reads a whole pod template from JSON that no API server has validated as one.
func DecodeTemplate(text []byte) (*corev1.PodTemplateSpec, error) {
	if hugeExponent.Match(text) {
		return nil, errors.New("it has a number with an exponent of four digits or more")
	}
	var template corev1.PodTemplateSpec
	if err := json.Unmarshal(text, &template); err != nil {
		return nil, err
	}
	if len(template.Spec.Containers) == 0 {
		return nil, errors.New("it has no containers")
	}
	return &template, nil
}
