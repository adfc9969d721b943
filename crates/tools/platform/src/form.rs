//! Tells what a file is by its outline. It is not parsed, so that a broken file is recognised too.

use std::path::Path;

/// A kind of file that describes containers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A Compose file, of any version.
    Compose,
    /// Kubernetes objects, as YAML or JSON.
    Manifests,
    /// The values for a Helm chart.
    HelmValues,
    /// A template of a Helm chart, which is not rendered.
    HelmTemplate,
    /// A Helm chart's `Chart.yaml`.
    Chart,
    /// A `kustomization.yaml`.
    Kustomization,
}

const COMPOSE_KEYS: &str = "version name services include networks volumes configs secrets models";
const SERVICE_KEYS: &str = "image build extends command entrypoint environment env_file ports \
    volumes deploy scale restart profiles networks container_name depends_on <<";
const VALUES_KEYS: &str = "replicaCount nameOverride fullnameOverride pullPolicy podAnnotations \
    existingSecret podAntiAffinityPreset hardAntiAffinity commonConfiguration";
const KUSTOMIZE_KEYS: &str = "bases configMapGenerator helmCharts patchesStrategicMerge";
const HELM_WORDS: [&str; 4] = [".Values", ".Release.", ".Chart.", "include \""];

/// The form of a file, if it has one of these. The text decides, and the name only settles doubts.
pub fn form_of(path: &Path, text: &str) -> Option<Form> {
    let text = text.trim_start_matches('\u{feff}');
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
    let first = content_lines(text).next()?.trim_start();
    if first.starts_with('{') && !first.starts_with("{{") && !first.starts_with("{%") {
        return form_in_braces(text);
    }
    // A script or a manual may quote a whole manifest.
    let begins_as_yaml = first.starts_with(['{', '%']) || split_key(first).is_some();
    if !is_yaml && (!begins_as_yaml || text.starts_with("#!") || name.ends_with(".md")) {
        return None;
    }
    let outline = Outline::of(text);
    let has = |key| outline.has(0, key);
    let is_object = has("kind") && (has("apiVersion") || has("metadata"));
    if (is_object || is_yaml && !name.contains("values")) && is_helm_template(text) {
        return Some(Form::HelmTemplate);
    }
    let is_kustomize = |key: &Key| key.depth == 0 && key.value.contains("kustomize.config.k8s.io");
    if name.starts_with("kustomization") || outline.0.iter().any(is_kustomize) {
        Some(Form::Kustomization)
    } else if is_object {
        Some(Form::Manifests)
    } else if has("name") && has("version") && (has("apiVersion") || name == "chart.yaml") {
        Some(Form::Chart)
    } else if is_yaml && name.contains("values") && !name.contains("compose") {
        Some(Form::HelmValues)
    } else if outline.is_compose(is_yaml && name.contains("compose")) {
        Some(Form::Compose)
    } else if outline.has(0, KUSTOMIZE_KEYS) || outline.lists_resources() {
        Some(Form::Kustomization)
    } else {
        outline.is_values().then_some(Form::HelmValues)
    }
}

fn content_lines(text: &str) -> impl Iterator<Item = &str> {
    let is_content = |line: &&str| {
        !line.trim().is_empty() && !line.trim_start().starts_with('#') && !line.starts_with("---")
    };
    text.lines().filter(is_content)
}

/// JSON, or YAML in that style.
fn form_in_braces(text: &str) -> Option<Form> {
    let opens = |key: &str, starts: &[char]| {
        let after = text.split(key).skip(1).map(|rest| rest.trim_start_matches(['"', ' ']));
        let mut values = after.filter_map(|rest| rest.strip_prefix(':'));
        values.any(|value| starts.is_empty() || value.trim_start().starts_with(starts))
    };
    if opens("apiVersion", &[]) && opens("kind", &[]) {
        return Some(Form::Manifests);
    }
    let is_compose = opens("services", &['{']) && (opens("image", &[]) || opens("build", &[]));
    is_compose.then_some(Form::Compose)
}

fn is_helm_template(text: &str) -> bool {
    // What Helm or a cluster printed may hold templates for other programs.
    let is_rendered = text.contains("# Source: ") || text.contains(" resourceVersion: ");
    let mut actions = content_lines(text).filter_map(|line| Some(line.split_once("{{")?.1));
    !is_rendered && actions.any(|action| HELM_WORDS.iter().any(|word| action.contains(word)))
}

/// The key that a line begins with, and the rest of it.
fn split_key(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(':')?;
    let is_key = value.is_empty() || value.starts_with([' ', '\t']);
    is_key.then(|| (name.trim().trim_matches(['"', '\'']), value.trim()))
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|other| other == word)
}

/// A line that begins with a key, or an item of a list, whose name is then `-`.
struct Key<'a> {
    depth: usize,
    name: &'a str,
    value: &'a str,
}

/// The first three levels of a file.
struct Outline<'a>(Vec<Key<'a>>);

impl<'a> Outline<'a> {
    fn of(text: &'a str) -> Self {
        let (mut keys, mut indents) = (Vec::new(), Vec::new());
        for line in content_lines(text) {
            let content = line.trim();
            let is_item = content.starts_with("- ");
            let Some((name, value)) = is_item.then_some(("-", "")).or(split_key(content)) else {
                continue;
            };
            // A list may be indented no further than its key.
            let indent = line.len() - line.trim_start().len() + usize::from(is_item);
            indents.truncate(indents.partition_point(|&outer| outer < indent));
            if indents.len() < 3 {
                keys.push(Key { depth: indents.len(), name, value });
            }
            indents.push(indent);
        }
        Outline(keys)
    }

    fn has(&self, depth: usize, names: &str) -> bool {
        self.0.iter().any(|key| key.depth == depth && is_among(key.name, names))
    }

    /// Each key of the top level, followed by those below it.
    fn sections(&self) -> impl Iterator<Item = &[Key<'a>]> {
        self.0.chunk_by(|_, next| next.depth > 0)
    }

    fn is_compose(&self, is_named_so: bool) -> bool {
        let sections = || self.sections().filter(|keys| !keys[0].name.starts_with("x-"));
        let has_only_its_keys = sections().all(|keys| is_among(keys[0].name, COMPOSE_KEYS));
        if let Some(keys) = sections().find(|keys| keys[0].name == "services") {
            let has = |names| {
                let is_inline = |key: &Key| key.value.contains("image:");
                keys.iter().any(|key| key.depth == 2 && is_among(key.name, names) || is_inline(key))
            };
            let is_list = keys.get(1).is_some_and(|key| key.name == "-");
            let has_aliases = keys.iter().any(|key| key.value.starts_with('*'));
            let is_evident = has_only_its_keys && (has(SERVICE_KEYS) || has_aliases);
            return is_named_so || !is_list && (is_evident || has("image build"));
        }
        if self.has(0, "include") {
            return has_only_its_keys && (is_named_so || self.has(1, "-") && !self.has(2, "file"));
        }
        // In version 1 the services are at the top. Charts and CI jobs name images there too.
        let is_service = |keys: &[Key]| {
            let fields = || keys.iter().filter(|key| key.depth == 1);
            let is_foreign = |key: &Key| {
                key.name.contains(char::is_uppercase) || is_among(key.name, "script enabled stage")
            };
            let is_source = |key: &Key| {
                is_among(key.name, "extends <<")
                    || is_among(key.name, "image build") && !key.value.is_empty()
                    || is_named_so && is_among(key.name, SERVICE_KEYS)
            };
            fields().any(is_source) && !fields().any(is_foreign)
        };
        (is_named_so || self.has(1, "image build"))
            && sections().next().is_some()
            && sections().all(is_service)
    }

    fn lists_resources(&self) -> bool {
        let is_list = |keys: &[Key]| keys.len() > 1 && keys[1..].iter().all(|key| key.name == "-");
        self.sections().any(|keys| keys[0].name == "resources" && is_list(keys))
    }

    fn is_values(&self) -> bool {
        let names_image =
            |pair: &[Key]| pair[0].name == "image" && is_among(pair[1].name, "repository registry");
        self.0.iter().any(|key| is_among(key.name, VALUES_KEYS))
            || self.0.windows(2).any(names_image)
    }
}
