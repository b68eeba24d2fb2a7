//! The peers that are called from Python. `peers/worker.py` times them, and describes the messages.

use std::cell::RefCell;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};
use bytemuck::{Pod, pod_collect_to_vec};
use serde_json::{Value, json};

use super::contender::Timed;
use super::task::turn;
use super::{Answer, Contender, Entry, Peer, Step, Task};
use crate::pictures::Images;

/// OpenCV compares each box with every kept one, which takes many seconds beyond this.
const OPENCV_MAX_BOXES: usize = 50_000;

/// OpenCV, and cc3d for the volumes that no other peer labels. `python` has `peers/requirements.txt` installed.
pub fn python_peers(python: &Path) -> Result<[Peer; 2]> {
    Ok([Worker::peer(python, "OpenCV", opencv)?, Worker::peer(python, "cc3d", cc3d)?])
}

fn opencv(worker: &Worker, task: &Task) -> Result<Entry<'static>> {
    match task {
        Task::Label { masks, connectivity, stats } => {
            worker.prepare_images(if *stats { "measure" } else { "label" }, masks, json!([connectivity]))
        }
        Task::Erode { images, element } => {
            worker.prepare_images("erode", images, json!([element.to_vec()?, element.shape()]))
        }
        Task::Open { images, element } => {
            worker.prepare_images("opening", images, json!([element.to_vec()?, element.shape()]))
        }
        Task::Frame(picture, step) => match *step {
            Step::Blur(sigma) => worker.prepare_images("blur", picture, json!([sigma])),
            Step::Correlate(weights) => worker.prepare_images("correlate", picture, json!([weights])),
            Step::Median(side) => worker.prepare_images("median", picture, json!([side])),
            Step::Turn(angle) => worker.prepare_images("warp", picture, json!([turn(picture, angle)])),
            Step::Resize(size) => worker.prepare_images("resize", picture, json!(size)),
            Step::Grey => worker.prepare_images("grey", picture, json!([])),
        },
        Task::Distance(mask) => worker.prepare_images("distance", mask, json!([])),
        Task::Nms { boxes, .. } if boxes.scores.len() > OPENCV_MAX_BOXES => Ok(Entry::TooSlow),
        Task::Nms { boxes, iou } => {
            let classes: Vec<_> = boxes.by_class().into_iter().map(|class| (class.corners, class.scores)).collect();
            worker.prepare(json!({"operation": "nms", "arguments": [classes, iou]}), &[])
        }
        Task::LabelVolume { .. } => Ok(Entry::Absent),
    }
}

fn cc3d(worker: &Worker, task: &Task) -> Result<Entry<'static>> {
    let Task::LabelVolume { volume, connectivity } = task else { return Ok(Entry::Absent) };
    worker.prepare_images("label_volume", volume, json!([connectivity]))
}

/// A Python process, which ends when its input is closed.
#[derive(Clone)]
struct Worker(Rc<RefCell<Child>>);

impl Worker {
    fn peer(python: &Path, name: &'static str, enter: fn(&Self, &Task) -> Result<Entry<'static>>) -> Result<Peer> {
        let mut command = Command::new(python);
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/peers/worker.py"));
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let worker = Self(Rc::new(child.with_context(|| format!("cannot start {}", python.display()))?.into()));
        let version = String::from_utf8(worker.ask("version", json!(name), &[])?)?;
        Ok(Peer::new(name, &version, move |task| enter(&worker, task)))
    }

    fn prepare_images(&self, operation: &str, images: &Images, arguments: Value) -> Result<Entry<'static>> {
        let array = json!({"dtype": images.pixels.dtype().to_string(), "shape": images.shape});
        self.prepare(json!({"operation": operation, "array": array, "arguments": arguments}), images.pixels.as_bytes())
    }

    fn prepare(&self, task: Value, pixels: &[u8]) -> Result<Entry<'static>> {
        self.ask::<u8>("prepare", task, pixels)?;
        Ok(Contender(Box::new(self.clone())).into())
    }

    fn ask<T: Pod>(&self, request: &str, argument: Value, payload: &[u8]) -> Result<Vec<T>> {
        let Child { stdin: Some(input), stdout: Some(output), .. } = &mut *self.0.borrow_mut() else {
            unreachable!("both are piped")
        };
        input.write_all(format!("{}\n", json!([request, argument, payload.len()])).as_bytes())?;
        input.write_all(payload)?;
        let mut length = [0; 8];
        output.read_exact(&mut length).context("Python has stopped")?;
        let mut reply = vec![0u8; u64::from_le_bytes(length).try_into()?];
        output.read_exact(&mut reply)?;
        Ok(pod_collect_to_vec(&reply))
    }
}

impl Timed for Worker {
    fn time(&mut self, calls: u32) -> Result<Duration> {
        Ok(Duration::from_secs_f64(self.ask("time", json!(calls), &[])?[0]))
    }

    fn answer(&mut self) -> Result<Answer> {
        Ok(Answer { values: self.ask("values", Value::Null, &[])?, stats: self.ask("stats", Value::Null, &[])? })
    }
}
