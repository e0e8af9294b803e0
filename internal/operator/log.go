package operator

import "github.com/go-logr/logr"

// managerLog is the manager's own log, less one false alarm: on an orderly stop, controller-runtime reports the release
// of the lease as its loss. A lease that is really lost is the error that Run returns.
type managerLog struct{ logr.LogSink }

func (l managerLog) Error(err error, message string, keysAndValues ...any) {
	if message == "error received after stop sequence was engaged" && err.Error() == "leader election lost" {
		return
	}
	l.LogSink.Error(err, message, keysAndValues...)
}
