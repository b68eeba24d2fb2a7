//! The CPU backend works inside the caller's rayon pool. The test is alone in its process, to watch the global pool.

use ocelli::prelude::*;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

/// Large enough for the work to be shared among threads.
const SIDE: usize = 1024;

fn labels_of_opening(image: &Tensor<Cpu, 2, Int>, threshold: u8) -> Result<Vec<i32>> {
    let opened = image.open(StructuringElement::disk(1), MorphOptions::default())?;
    opened.greater(threshold)?.connected_components(Connectivity::Eight)?.into_labels().into_vec()
}

#[test]
fn calls_nest_in_the_caller_s_pool_and_start_no_other() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(0);
    let image = Tensor::from_vec((0..SIDE * SIDE).map(|_| rng.u8(..)).collect(), [SIDE, SIDE], &ocelli::cpu()?)?;
    let in_pool = |threads| {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| [60, 90, 120].par_iter().map(|&at| labels_of_opening(&image, at)).collect::<Result<Vec<_>>>())
    };

    assert!(in_pool(4)? == in_pool(1)?, "the labels depend on the pool");
    ThreadPoolBuilder::new().build_global().expect("nothing has started the global pool");
    Ok(())
}
