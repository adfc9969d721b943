//! The names, hosts, zones and clocks that a scenario gives to the processes of a cluster.

use failsim_core::{
    ClockError, Id, Layout, MAX_MEMBERS, Problem, Process, Selector, check_drift, ensure,
};

use crate::client_settings::ClientSettings;
use crate::settings::{ClockSettings, ClusterSettings, MAX_STORES, ZoneSettings, check_count};

pub(crate) fn layout(
    cluster: &ClusterSettings,
    clients: &[ClientSettings],
) -> Result<Layout, Problem> {
    let hosts = |given: &Option<Vec<String>>, count, what: &str| {
        let Some(given) = given else { return Ok(Layout::numbered_hosts(count)) };
        let key = format!("cluster.{what}_hosts");
        check_count(given.len(), count, what, &key)?;
        given.iter().map(|host| host_name(host).map_err(|p| p.under(&key))).collect()
    };
    let range = format!("give from 1 to {MAX_MEMBERS} clients");
    ensure((1..=MAX_MEMBERS).contains(&clients.len()), "clients", range)?;
    let place = |(index, client): (usize, &ClientSettings)| {
        place_client(client).map_err(|problem| problem.under(index).under("clients"))
    };
    let layout = Layout::new(
        hosts(&cluster.watcher_hosts, cluster.watchers, "watcher")?,
        hosts(&cluster.node_hosts, cluster.replicas + 1, "node")?,
        clients.iter().enumerate().map(place).collect::<Result<_, _>>()?,
    );
    let stores = cluster.store_hosts.as_ref().map_or(0, Vec::len);
    ensure(stores <= MAX_STORES, "cluster.store_hosts", format!("give at most {MAX_STORES}"))?;
    let layout = layout.with_stores(hosts(&cluster.store_hosts, stores, "store")?);
    check_client_hosts(&layout)?;
    let mut taken: Vec<_> = layout.hosts().into_iter().map(String::from).collect();
    for process in layout.census().processes() {
        let name = layout.name(process).to_lowercase();
        let key = match process {
            Process::Client(client) => format!("clients.{}", client.index()),
            _ => "cluster".into(),
        };
        let twice = format!("`{name}` names two things; give each client and host its own `name`");
        ensure(!taken.contains(&name), &key, twice)?;
        taken.push(name);
    }
    Ok(layout)
}

pub(crate) fn set_zones(zones: &[ZoneSettings], layout: &mut Layout) -> Result<(), Problem> {
    for (index, zone) in zones.iter().enumerate() {
        add_zone(zone, layout).map_err(|problem| problem.under(index).under("zones"))?;
    }
    // A forgotten host would outlive every zone, and make the cluster look safer than it is.
    let is_forgotten = |&process: &Process| {
        !zones.is_empty()
            && !matches!(process, Process::Client(_))
            && layout.zone(process).is_none()
    };
    layout.census().processes().find(is_forgotten).map_or(Ok(()), |process| {
        let (host, name) = (layout.host(process), layout.name(process));
        let message = format!("{host} carries {name} and stands in no zone; add it to one");
        Err(Problem::new(message).under("zones"))
    })
}

fn add_zone(zone: &ZoneSettings, layout: &mut Layout) -> Result<(), Problem> {
    let name = host_name(zone.name.trim()).map_err(|problem| problem.under("name"))?;
    let is_process = |process| layout.name(process).to_lowercase() == name;
    for (what, is_taken) in [
        ("a host", layout.hosts().contains(&name.as_str())),
        ("a process", layout.census().processes().any(is_process)),
        ("another zone", layout.zone_names().any(|other| other == name)),
    ] {
        ensure(!is_taken, "name", format!("`{name}` names {what} too; choose another name"))?;
    }
    ensure(!zone.hosts.is_empty(), "hosts", "name at least one host here")?;
    let hosts: Vec<_> = zone.hosts.iter().map(|host| host.trim().to_lowercase()).collect();
    for host in &hosts {
        if !layout.hosts().contains(&host.as_str()) {
            return Err(Problem::unknown("host", host, layout.hosts()).under("hosts"));
        }
        if let Some((other, _)) = layout.zones.iter().find(|(_, hosts)| hosts.contains(host)) {
            let message = format!("{host} stands in the zone `{other}` too; keep it in one");
            return Err(Problem::new(message).under("hosts"));
        }
    }
    layout.zones.push((name, hosts));
    Ok(())
}

pub(crate) fn set_clocks(clocks: &[ClockSettings], layout: &mut Layout) -> Result<(), Problem> {
    for (index, &ClockSettings { ref host, ahead, behind, drift }) in clocks.iter().enumerate() {
        let (host, entry) = (host.trim().to_lowercase(), format!("clocks.{index}"));
        let zone = layout.zones.iter().find(|(zone, _)| *zone == host);
        if zone.is_none() && !layout.hosts().contains(&host.as_str()) {
            return Err(Problem::unknown("host", &host, layout.hosts()).under("host").under(entry));
        }
        let hosts = zone.map_or(vec![host], |(_, hosts)| hosts.clone());
        ensure(ahead.is_none() || behind.is_none(), &entry, "give either `ahead` or `behind`")?;
        ensure(
            ahead.or(behind).is_some() || drift.is_some(),
            &entry,
            "give `ahead`, `behind` or `drift`",
        )?;
        let (skew, drift) =
            (ahead.unwrap_or_default() - behind.unwrap_or_default(), drift.unwrap_or_default());
        check_drift(drift).map_err(|problem| problem.under(&entry))?;
        for host in hosts {
            let is_new = layout.clocks.iter().all(|(other, _)| *other != host);
            ensure(is_new, &entry, format!("{host} has two clocks; keep one"))?;
            layout.clocks.push((host, ClockError { skew, drift }));
        }
    }
    Ok(())
}

/// A client may have a host of its own, so a typo in naming a server's would go unnoticed.
fn check_client_hosts(layout: &Layout) -> Result<(), Problem> {
    let letters = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "");
    let (clients, servers): (Vec<_>, Vec<_>) =
        layout.census().processes().partition(|p| matches!(p, Process::Client(_)));
    for (index, host) in clients.into_iter().map(|client| layout.host(client)).enumerate() {
        let is_meant = |&&server: &&Process| {
            [layout.host(server), &layout.name(server)].map(letters).contains(&letters(host))
        };
        if let Some(meant) = servers.iter().find(is_meant).map(|&server| layout.host(server)) {
            let message = format!("there is no host `{host}`; did you mean `{meant}`?");
            ensure(meant == host, &format!("clients.{index}.host"), message)?;
        }
    }
    Ok(())
}

fn host_name(name: &str) -> Result<String, Problem> {
    check_name(name).map(|()| name.to_lowercase())
}

/// Names head the columns of spreadsheets, so none may look like a formula.
fn check_name(name: &str) -> Result<(), Problem> {
    let is_plain = name.starts_with(char::is_alphanumeric)
        && name.chars().count() <= 64
        && name.chars().all(|c| c.is_alphanumeric() || "-_.: ".contains(c));
    let rule = "a name starts with a letter or digit, and has up to 64 of these, spaces or -_.:";
    ensure(is_plain, "", rule)?;
    let is_role =
        !matches!(Selector::from(name.to_owned()), Selector::Named(_) | Selector::SyncHost);
    ensure(
        !is_role,
        "",
        format!("`{name}` has a meaning of its own in faults; choose another name"),
    )
}

/// A client's name and host.
fn place_client(client: &ClientSettings) -> Result<(String, String), Problem> {
    client.check()?;
    let name = client.name.clone().unwrap_or_else(|| client.kind.name().into());
    check_name(&name).map_err(|problem| problem.under("name"))?;
    let own = || Ok(format!("{}-host", name.to_lowercase()));
    let host = client.host.as_deref().map_or_else(own, host_name).map_err(|p| p.under("host"))?;
    Ok((name, host))
}
