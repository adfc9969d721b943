//! Which kustomizations need no rendering.

use failsim_platform::listed_manifests;

use crate::Folder;

#[test]
fn an_overlay_is_followed_while_names_and_selectors_keep_their_meaning() {
    let object = "{kind: A, metadata: {namespace: old, labels: {app: a}}, host: db.near}";
    for (overlay, is_followed) in [
        ("{resources: [../base], namespace: far}", true),
        ("{bases: [../base], commonLabels: {team: a}, labels: [pairs: {tier: b}]}", true),
        ("{resources: [../base], namespace: near}", false),
        ("{resources: [../base], commonLabels: {app: b}}", false),
        ("{resources: [../base], namePrefix: a-}", false),
        ("{resources: [../base, ../base]}", false),
        ("{resources: [../base, ../gone]}", false),
        ("{resources: [.]}", false),
    ] {
        let folder = Folder::new(&[
            ("base/kustomization.yaml", "resources: [a.yaml]"),
            ("base/a.yaml", object),
            ("prod/kustomization.yaml", overlay),
        ]);
        let listed = listed_manifests(&folder.path("prod/kustomization.yaml"), overlay);
        assert_eq!(listed, is_followed.then(|| vec![folder.path("base/a.yaml")]), "{overlay}");
    }
}
