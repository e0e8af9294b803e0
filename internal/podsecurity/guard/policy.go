package guard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// CanaryAnnotation marks a pod that the guard refuses whatever it holds, with CanaryRefusal. Nothing else has a reason
// to refuse such a pod, so a dry run of one shows that the guard is in force.
const CanaryAnnotation = "posture-operator.io/guard-canary"

const canaryRefusal = "posture's guard is in force at "

// CanaryRefusal is in the API server's answer to a canary in a namespace that has a guard.
func (g *Guard) CanaryRefusal() string { return canaryRefusal + strconv.Quote(g.String()) }

// Uncovered starts the end of a refusal, which has the IDs of the checks that an exception would need.
const Uncovered = "; no workload exception of account"

// hiddenChecks goes before the checks of baseline that would fail once those that replace them are excepted.
const hiddenChecks = "; an exception would also need: "

// NamedChecks returns those that the guard's refusal says a pod fails, and then those of baseline that they hide. Any
// other text names none.
func NamedChecks(refusal string) (failed, hidden []podsecurity.CheckID) {
	parse := func(list string) (ids []podsecurity.CheckID) {
		for id := range strings.FieldsSeq(strings.ReplaceAll(list, ",", "")) {
			ids = append(ids, podsecurity.CheckID(id))
		}
		return ids
	}
	_, named, _ := strings.Cut(refusal, `" covers this: `)
	first, second, _ := strings.Cut(named, hiddenChecks)
	return parse(first), parse(second)
}

// NameOf returns what a refusal calls a check.
func NameOf(id podsecurity.CheckID) string { return checks[id].reason }

// CheckNamed returns the check that a refusal at some level means by a name, which may be in the plural. It is empty
// for an unknown one.
func CheckNamed(name string, level podsecurity.Level) (found podsecurity.CheckID) {
	for id, check := range checks {
		isCalledSo := name == check.reason || name == check.reason+"s"
		if isCalledSo && (found == "" || podsecurity.LevelOfCheck(id) == level) {
			found = id
		}
	}
	return found
}

// maxListed and maxMessage keep a refusal under the 5 KiB beyond which the API server drops it.
const (
	maxListed  = 400
	maxMessage = 4000
)

// isSignificant leaves out the updates that Pod Security does not look at: those that change no image and add no
// container.
const isSignificant = `request.operation == 'CREATE' ||
object.spec.containers.map(c, c.image) != oldObject.spec.containers.map(c, c.image) ||
object.spec.?initContainers.orValue([]).map(c, c.image) != oldObject.spec.?initContainers.orValue([]).map(c, c.image) ||
object.spec.?ephemeralContainers.orValue([]).exists(c,
  !oldObject.spec.?ephemeralContainers.orValue([]).exists(old, old.name == c.name && old.image == c.image))`

// PolicySpec is that of the one admission policy. It spells out every default, so that it equals what is stored.
func PolicySpec() admissionv1.ValidatingAdmissionPolicySpec {
	guarded := metav1.LabelSelectorRequirement{Key: Label, Operator: metav1.LabelSelectorOpExists}
	pods := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
		Rule: admissionv1.Rule{
			APIGroups: []string{""}, APIVersions: []string{"v1"},
			Resources: []string{"pods", "pods/ephemeralcontainers"}, Scope: new(admissionv1.AllScopes),
		},
	}
	return admissionv1.ValidatingAdmissionPolicySpec{
		FailurePolicy: new(admissionv1.Fail),
		MatchConstraints: &admissionv1.MatchResources{
			MatchPolicy:       new(admissionv1.Equivalent),
			NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{guarded}},
			ObjectSelector:    &metav1.LabelSelector{},
			ResourceRules:     []admissionv1.NamedRuleWithOperations{{RuleWithOperations: pods}},
		},
		MatchConditions: []admissionv1.MatchCondition{{Name: "significant", Expression: isSignificant}},
		Variables:       slices.Concat(inputs(), judgements()),
		Validations: []admissionv1.Validation{
			{
				Expression:        `!('` + CanaryAnnotation + `' in variables.annotations)`,
				MessageExpression: strconv.Quote(canaryRefusal+`"`) + ` + variables.labels['` + Label + `'] + '"'`,
				Reason:            new(metav1.StatusReasonForbidden),
			},
			{
				Expression:        `size(variables.failures) == 0 || variables.exempt`,
				Message:           "violates the Pod Security level in the namespace's label " + Label,
				MessageExpression: cut("variables.refusal", maxMessage),
				Reason:            new(metav1.StatusReasonForbidden),
			},
		},
	}
}

// BindingSpec is that of the admission policy's one binding.
func BindingSpec() admissionv1.ValidatingAdmissionPolicyBindingSpec {
	return admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}
}

// inputs read the pod and the namespace's labels.
func inputs() []admissionv1.Variable {
	isListed := func(name, key string) string {
		return fmt.Sprintf(`'%s' in variables.labels && %s in %s.split('%s')`,
			key, name, getListInCEL("'"+key+"'"), separator)
	}
	return []admissionv1.Variable{
		{Name: "spec", Expression: `dyn(object.spec)`},
		{Name: "annotations", Expression: `dyn(object.metadata).?annotations.orValue({})`},
		{Name: "containers", Expression: `variables.spec.?initContainers.orValue([]) + variables.spec.containers + ` +
			`variables.spec.?ephemeralContainers.orValue([])`},
		{Name: "account", Expression: `variables.spec.?serviceAccountName.orValue('` + podsecurity.DefaultAccount + `')`},
		{Name: "labels", Expression: `dyn(namespaceObject.metadata.labels)`},
		{Name: "standard", Expression: fmt.Sprintf(
			`(variables.labels['%[1]s'].matches(r'%[2]s') ? variables.labels['%[1]s'] : 'restricted.v1.%[3]d').split('.')`,
			Label, standardPattern, newestMinor)},
		{Name: "restricted", Expression: `variables.standard[0] == 'restricted'`},
		{Name: "minor", Expression: `int(variables.standard[2])`},
		{Name: "prefix", Expression: `variables.account + '.` + domain + `'`},
		{Name: "suffixes", Expression: suffixesInCEL()},
		{Name: "exempt", Expression: isListed(`request.userInfo.username`, usersKey) + " ||\n" +
			isListed(`variables.spec.?runtimeClassName.orValue('/')`, runtimeClassesKey)},
	}
}

// judgements have, for each check, the images that may fail it and the list of what fails it beyond those. A variable
// is worked out only when it is read, so a pod that passes pays for no exception.
func judgements() []admissionv1.Variable {
	// Baseline's come first, as in the API server's refusals.
	ids := slices.SortedFunc(maps.Keys(checks), func(a, b podsecurity.CheckID) int {
		return cmp.Or(cmp.Compare(podsecurity.LevelOfCheck(a), podsecurity.LevelOfCheck(b)), cmp.Compare(a, b))
	})
	var variables []admissionv1.Variable
	define := func(name, expression string) {
		variables = append(variables, admissionv1.Variable{Name: name, Expression: expression})
	}
	for _, id := range ids {
		define("images_"+string(id), allowedImages(id))
		define("allExcused_"+string(id), "variables.containers.all(c, "+isExcused(id)+")")
	}
	var failures, worded, hidden []string
	for _, id := range ids {
		define("failing_"+string(id), failingParts(id))
		failing := "variables.failing_" + string(id)
		passes := isReplaced(id) + "size(" + failing + ") == 0"
		failures = append(failures, fmt.Sprintf(`(%s ? [] : ['%s'])`, passes, id))
		worded = append(worded, fmt.Sprintf(`(%s ? [] : [%q + %s + ' ' + %s + ')'])`,
			passes, checks[id].reason+" (", cut(failing+`.join(', ')`, maxListed), checks[id].must()))
		if isReplaced(id) != "" {
			const ifHidden = `(size(%s) == 0 || '%[2]s' in variables.failures ? [] : ['%[2]s'])`
			hidden = append(hidden, fmt.Sprintf(ifHidden, failing, id))
		}
	}
	define("failures", strings.Join(failures, " +\n"))
	define("hidden", strings.Join(hidden, " +\n"))
	define("worded", strings.Join(worded, " +\n"))
	// It starts as the API server's own does, so that whatever reads those in Events reads this too.
	define("refusal", `size(variables.failures) == 0 ? '' :
'violates PodSecurity "' + variables.standard[0] + ':v1.' + variables.standard[2] + '": ' +
variables.worded.join(', ') + '`+Uncovered+` "' + variables.account + '" covers this: ' +
variables.failures.join(', ') + (size(variables.hidden) == 0 ? '' : '`+hiddenChecks+`' + variables.hidden.join(', '))`)
	return variables
}

// allowedImages gives a regular expression for the images that may fail a check, or the empty string for none.
func allowedImages(id podsecurity.CheckID) string {
	key := fmt.Sprintf(`variables.prefix + '%s'`, id)
	return fmt.Sprintf(`variables.labels[?(%[1]s)].orValue('') == '%[2]s' ? '^' :
size(variables.labels[?(%[1]s)].orValue('')) <= 2 ? '' :
'(?s)^(' + %[3]s.replace('.', '[.]').replace('*', '.*').replace('%[4]s', '|') + ')$'`,
		key, anyImage, getListInCEL(key), separator)
}

// isExcused is true if the container c may fail a check.
func isExcused(id podsecurity.CheckID) string {
	return fmt.Sprintf(`(variables.images_%[1]s != '' && c.image.matches(variables.images_%[1]s))`, id)
}

// isReplaced starts a condition that is true where restricted makes another check in the place of this one.
func isReplaced(id podsecurity.CheckID) string {
	override, replaced := podsecurity.OverrideOf(id)
	if !replaced {
		return ""
	}
	return fmt.Sprintf("variables.restricted && variables.minor >= %d && variables.images_%s == '' || ",
		override.Since.Minor(), override.By)
}

// failingParts gives a list of words for the parts of a pod that fail a check and are not excused.
func failingParts(id podsecurity.CheckID) string {
	text := ""
	if podsecurity.LevelOfCheck(id) == podsecurity.Restricted {
		text = "!variables.restricted ? [] :\n"
	}
	for _, rule := range slices.Backward(checks[id].rules) {
		var parts []string
		if rule.pod != "" {
			parts = append(parts, fmt.Sprintf(`%s.filter(part, !variables.allExcused_%s)`, rule.pod, id))
		}
		if rule.container != "" {
			parts = append(parts, fmt.Sprintf(`variables.containers.map(c, (%s) && !%s, 'container "' + c.name + '"')`,
				rule.container, isExcused(id)))
		}
		failing := strings.Join(parts, " + ")
		if rule.unless != "" {
			failing = rule.unless + " ? [] : " + failing
		}
		if rule.since == 0 {
			return text + "(" + failing + ")"
		}
		text += fmt.Sprintf("variables.minor >= %d ? (%s) :\n", rule.since, failing)
	}
	return text + "[]"
}

// must gives the words of the rule in force.
func (c check) must() string {
	text := strconv.Quote(c.rules[0].must)
	for i, rule := range c.rules[1:] {
		if rule.must != c.rules[i].must {
			text = fmt.Sprintf("(variables.minor >= %d ? %q : %s)", rule.since, rule.must, text)
		}
	}
	return text
}

func cut(text string, length int) string {
	return fmt.Sprintf(`(size(%[1]s) > %[2]d ? %[1]s.substring(0, %[2]d) + '...' : %[1]s)`, text, length)
}
