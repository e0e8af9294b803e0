package tlsprofile

import "testing"

func TestTheLastWriterOfKubeletConf(t *testing.T) {
	writes := func(name, role string) MachineConfig {
		return MachineConfig{Name: name, Role: role, KubeletFile: &KubeletFile{}}
	}
	for _, test := range []struct {
		name, pool, want string
		sources          []MachineConfig
	}{
		{"a later name wins", "worker", "99-zz", []MachineConfig{writes("99-zz", "worker"), writes("99-z", "worker")}},
		{"an earlier one does not", "worker", "", []MachineConfig{writes("50-a", "worker")}},
		{"nor does one that writes other files", "worker", "", []MachineConfig{{Name: "99-z", Role: "worker"}}},
		{"another role wins over worker, whatever its name", "worker", "00-a", []MachineConfig{writes("00-a", "extra"), writes("99-z", "worker")}},
		{"worker never wins over a custom pool's own", "infra", "", []MachineConfig{writes("99-z", "worker")}},
	} {
		t.Run(test.name, func(t *testing.T) {
			pool := Pool{Sources: test.sources}
			pool.Name = test.pool
			if got := pool.laterWriter(generatedPrefix(test.pool)); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
