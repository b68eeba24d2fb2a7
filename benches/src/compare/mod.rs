//! Times Ocelli beside other libraries on the same inputs, and checks that their results agree.

mod answer;
mod chart;
mod contender;
mod ours;
mod python;
mod table;
mod task;
mod workloads;

use std::hint::black_box;

use anyhow::{Context, Result, ensure};

pub use answer::Answer;
pub use contender::{Contender, Entry, Peer};
pub use python::python_peers;
use table::{Cell, Family, Row};
pub use task::{Step, Task};

use crate::Session;
use crate::timing::take_turns;

/// Prints the table. A run of all rows also writes it to the docs, with its chart.
pub fn run(session: &Session, peers: &[Peer]) -> Result<()> {
    let workloads = session.select(workloads::all(), |workload| format!("{} {}", workload.family, workload.name))?;
    let versions: Vec<_> = peers.iter().map(|peer| format!("{} {}", peer.name, peer.version)).collect();
    let setting = format!("{}.\nThe peers are {}.", session.machine()?, versions.join(", "));
    let mut lines = vec![format!("{setting}\n\n{}", table::header(peers))];
    println!("{}", lines[0]);

    let mut families = Vec::new();
    for workloads in workloads.chunk_by(|a, b| a.family == b.family) {
        let mut family = Family { name: workloads[0].family, rows: Vec::new() };
        for workload in workloads {
            let row = (workload.task)().and_then(|task| measure(session, peers, workload.name, &task));
            family.rows.push(row.with_context(|| format!("{} {}", family.name, workload.name))?);
        }
        let rows = family.markdown();
        println!("{rows}");
        lines.push(rows);
        families.push(family);
    }
    session.publish("peers", &lines.join("\n"))?;
    session.save("images/speed.svg", &chart::svg(&families, peers, &session.machine()?))
}

fn measure(session: &Session, peers: &[Peer], name: &'static str, task: &Task) -> Result<Row> {
    // Each peer's call follows Ocelli's and the copy, and `owners` says whose it is.
    let mut contenders = vec![ours::enter(task, &session.device)?, copy(task.bytes_moved())];
    let (mut cells, mut owners) = (Vec::new(), Vec::new());
    for (index, peer) in peers.iter().enumerate() {
        let entry = (peer.enter)(task).context(peer.name)?;
        cells.push(if matches!(entry, Entry::TooSlow) { Cell::TooSlow } else { Cell::Absent });
        if let Entry::Calls(calls) = entry {
            owners.extend(calls.iter().map(|_| index));
            contenders.extend(calls);
        }
    }
    let times = take_turns(contenders.len(), |contender, calls| contenders[contender].time(calls))?;

    let ours = contenders[0].answer()?;
    ensure!(!ours.values.is_empty(), "Ocelli found nothing");
    for ((contender, &time), owner) in contenders.iter_mut().zip(&times).skip(2).zip(owners) {
        contender.answer()?.check(&ours, task).with_context(|| format!("{} differs", peers[owner].name))?;
        cells[owner] = Cell::Seconds(cells[owner].seconds().map_or(time, |other| time.min(other)));
    }
    Ok(Row { name, ours: times[0], copy: times[1], peers: cells })
}

/// A plain copy that reads and writes `bytes` in all.
fn copy(bytes: usize) -> Contender<'static> {
    let (source, mut target) = (vec![1u8; bytes / 2], vec![0u8; bytes / 2]);
    let copy = move |()| {
        black_box(&mut target).copy_from_slice(black_box(&source));
        Ok(())
    };
    Contender::once(copy, |()| Ok(Answer::default()))
}
