package helm

import (
	"math/rand/v2"
	"text/template"
)

const (
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits  = "0123456789"
)

// steadyRandomFuncs take the place of those with which charts make up names. They give the same texts in each
// rendering with one seed, so that such a workload can be accepted by its name, and is no new finding in every run.
func steadyRandomFuncs(seed uint64) template.FuncMap {
	random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // Nothing that is rendered is deployed.
	from := func(alphabet string) func(int) string {
		return func(length int) string {
			text := make([]byte, max(length, 0))
			for i := range text {
				text[i] = alphabet[random.IntN(len(alphabet))]
			}
			return string(text)
		}
	}
	return template.FuncMap{
		"randAlpha": from(letters), "randAlphaNum": from(letters + digits), "randNumeric": from(digits),
	}
}
