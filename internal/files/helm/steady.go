package helm

import (
	"encoding/base64"
	"maps"
	"math/rand/v2"
	"slices"
	"text/template"
	"time"

	"github.com/google/uuid"
)

const (
	letters     = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits      = "0123456789"
	punctuation = " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

// steadyFuncs take the place of those that depend on chance or on the clock, with which charts make up names. They give
// the same results in each rendering with one seed, so that such a workload can be accepted by its name, and is no new
// finding in every run.
func steadyFuncs(seed uint8) template.FuncMap {
	source := rand.NewChaCha8([32]byte{seed})
	random := rand.New(source) //nolint:gosec // Nothing that is rendered is deployed.
	// Each length has texts of its own, so that a new password does not change the names that come after it.
	made := map[int]uint32{}
	from := func(alphabet string) func(int) string {
		return func(length int) string {
			made[length]++
			text := make([]byte, max(length, 0))
			own := rand.NewPCG(uint64(seed)<<32|uint64(made[length]), uint64(len(text)))
			for i := range text {
				text[i] = alphabet[own.Uint64()%uint64(len(alphabet))]
			}
			return string(text)
		}
	}
	return template.FuncMap{
		"randAlpha":    from(letters),
		"randAlphaNum": from(letters + digits),
		"randNumeric":  from(digits),
		"randAscii":    from(letters + digits + punctuation),
		"randInt":      func(low, high int) int { return low + random.IntN(high-low) },
		"randBytes": func(count int) (string, error) {
			raw := make([]byte, count)
			_, err := source.Read(raw)
			return base64.StdEncoding.EncodeToString(raw), err
		},
		"uuidv4": func() (string, error) {
			id, err := uuid.NewRandomFromReader(source)
			return id.String(), err
		},
		"shuffle": func(text string) string {
			runes := []rune(text)
			random.Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
			return string(runes)
		},
		"now":    func() time.Time { return timeOf(int(seed)) },
		"keys":   sortedKeys,
		"values": sortedValues,
	}
}

// timeOf differs in every part from one seed to the next, whichever of them a chart prints.
func timeOf(seed int) time.Time {
	return time.Date(2030+seed, time.January+time.Month(seed), 13+seed, 15+seed, 17+seed, 19+seed, 0, time.UTC)
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
