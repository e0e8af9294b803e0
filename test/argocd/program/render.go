package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"github.com/argoproj/argo-cd/v3/applicationset/controllers/template"
	"github.com/argoproj/argo-cd/v3/applicationset/generators"
	"github.com/argoproj/argo-cd/v3/applicationset/services"
	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"github.com/argoproj/argo-cd/v3/controller"
	statecache "github.com/argoproj/argo-cd/v3/controller/cache"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/reposerver/apiclient"
	"github.com/argoproj/argo-cd/v3/util/argo"
	"github.com/argoproj/argo-cd/v3/util/argo/normalizers"
	"github.com/argoproj/argo-cd/v3/util/db"
	kubeutil "github.com/argoproj/argo-cd/v3/util/kube"
	"github.com/argoproj/argo-cd/v3/util/settings"
	"github.com/argoproj/gitops-engine/pkg/sync/hook"
	"github.com/argoproj/gitops-engine/pkg/sync/ignore"
	"github.com/argoproj/gitops-engine/pkg/utils/kube"
	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const namespace = "argocd"

// rendering is what an Application or an ApplicationSet comes to.
type rendering struct {
	Applications []application
	Error        string
}

type application struct {
	Name        string
	Destination v1alpha1.ApplicationDestination
	Objects     []*unstructured.Unstructured
}

func newRenderCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "render REPO_SERVER",
		Short: "Print what each Application and ApplicationSet in the cluster of KUBECONFIG comes to, by name, as JSON",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			r, err := newRenderer(command.Context(), args[0])
			if err != nil {
				return err
			}
			all, err := r.renderAll(command.Context())
			if err != nil {
				return err
			}
			return json.NewEncoder(os.Stdout).Encode(all)
		},
	}
}

// renderer takes the steps of Argo CD's two controllers that come before a sync, with their own code.
type renderer struct {
	client     client.Client
	cluster    *oneCluster
	state      controller.AppStateManager
	generators map[string]generators.Generator
}

func newRenderer(ctx context.Context, repoServer string) (*renderer, error) {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	if err := v1alpha1.AddToScheme(scheme.Scheme); err != nil {
		return nil, err
	}
	r := &renderer{}
	r.client, err = client.New(config, client.Options{})
	if err != nil {
		return nil, err
	}
	clientset := kubernetes.NewForConfigOrDie(config)
	manager := settings.NewSettingsManager(ctx, clientset, namespace)
	r.cluster, err = readCluster(config)
	if err != nil {
		return nil, err
	}
	database := db.NewDB(namespace, manager, clientset)
	repos := apiclient.NewRepoServerClientset(repoServer, 300, apiclient.TLSConfiguration{DisableTLS: true})
	r.state = controller.NewAppStateManager(database, nil, repos, namespace, nil, nil, manager, r.cluster, nil, nil, 0,
		argo.NewResourceTracking(), false, 0, false, normalizers.IgnoreNormalizerOpts{})
	git := services.NewArgoCDService(database, false, repos, false)
	r.generators = generators.GetGenerators(ctx, r.client, clientset, namespace, git, nil, generators.SCMConfig{})
	return r, nil
}

func (r *renderer) renderAll(ctx context.Context) (map[string]rendering, error) {
	var (
		apps v1alpha1.ApplicationList
		sets v1alpha1.ApplicationSetList
	)
	if err := errors.Join(r.client.List(ctx, &apps), r.client.List(ctx, &sets)); err != nil {
		return nil, err
	}
	all := map[string]rendering{}
	for _, app := range apps.Items {
		all[app.Name] = r.render(ctx, app)
	}
	log := logrus.NewEntry(logrus.StandardLogger())
	for _, set := range sets.Items {
		generated, _, err := template.GenerateApplications(log, set, r.generators, &utils.Render{}, r.client)
		if err != nil {
			all[set.Name] = rendering{Error: err.Error()}
			continue
		}
		all[set.Name] = r.render(ctx, generated...)
	}
	return all, nil
}

func (r *renderer) render(ctx context.Context, apps ...v1alpha1.Application) rendering {
	var result rendering
	for _, app := range apps {
		objects, err := r.objectsOf(ctx, &app)
		if err != nil {
			return rendering{Error: err.Error()}
		}
		result.Applications = append(result.Applications, application{app.Name, app.Spec.Destination, objects})
	}
	return result
}

func (r *renderer) objectsOf(ctx context.Context, app *v1alpha1.Application) ([]*unstructured.Unstructured, error) {
	app.Spec = *argo.NormalizeApplicationSpec(&app.Spec)
	var project v1alpha1.AppProject
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: app.Spec.Project}, &project); err != nil {
		return nil, err
	}
	sources := app.Spec.GetSources()
	revisions := make([]string, len(sources))
	// With no key for its label, Argo CD does not mark the objects as its own.
	objects, _, _, err := r.state.GetRepoObjs(ctx, app, sources, "", revisions, false, false, false, &project, true)
	if err != nil {
		return nil, err
	}
	objects, _, err = controller.DeduplicateTargetObjects(app.Spec.Destination.Namespace, objects, r.cluster.resources)
	isNeverApplied := func(object *unstructured.Unstructured) bool { return ignore.Ignore(object) || hook.Skip(object) }
	return slices.DeleteFunc(objects, isNeverApplied), err
}

// oneCluster answers for every destination with what the cluster of KUBECONFIG serves.
type oneCluster struct {
	statecache.LiveStateCache

	version   string
	resources resources
}

func readCluster(config *rest.Config) (*oneCluster, error) {
	kubectl := kubeutil.NewKubectl()
	version, noVersion := kubectl.GetServerVersion(config)
	resources, noResources := kubectl.GetAPIResources(config, false, &settings.ResourcesFilter{})
	return &oneCluster{version: version, resources: resources}, errors.Join(noVersion, noResources)
}

func (c *oneCluster) GetVersionsInfo(*v1alpha1.Cluster) (string, []kube.APIResourceInfo, error) {
	return c.version, c.resources, nil
}

type resources []kube.APIResourceInfo

func (all resources) IsNamespaced(kind schema.GroupKind) (bool, error) {
	for _, resource := range all {
		if resource.GroupKind == kind {
			return resource.Meta.Namespaced, nil
		}
	}
	return false, errors.New("the cluster serves no " + kind.String())
}
