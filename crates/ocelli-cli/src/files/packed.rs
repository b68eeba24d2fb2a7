//! Samples that do not fill their bytes, and follow each other from the highest bit of a row.

/// Gives each sample of so many `bits` the fewest bytes that hold it, in the host's order. It has at most 16.
pub fn unpack(packed: &[u8], bits: usize, samples: &mut [u8]) {
    let number = |index: usize| {
        let window = [0, 1, 2, 3].map(|byte| packed.get(index * bits / 8 + byte).copied().unwrap_or(0));
        (u32::from_be_bytes(window) << (index * bits % 8)).unbounded_shr(32 - bits as u32) as u16
    };
    match bits {
        8 => samples.copy_from_slice(&packed[..samples.len()]),
        1 => {
            let (eights, rest) = samples.as_chunks_mut::<8>();
            for (eight, &byte) in eights.iter_mut().zip(packed) {
                *eight = [7, 6, 5, 4, 3, 2, 1, 0].map(|bit| byte >> bit & 1);
            }
            rest.iter_mut().zip(8 * eights.len()..).for_each(|(sample, index)| *sample = number(index) as u8);
        }
        ..8 => samples.iter_mut().zip(0..).for_each(|(sample, index)| *sample = number(index) as u8),
        _ => samples.as_chunks_mut().0.iter_mut().zip(0..).for_each(|(to, index)| *to = number(index).to_ne_bytes()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_of_every_width_are_their_bits_in_turn() {
        let mut rng = fastrand::Rng::with_seed(0);
        for (bits, len) in (1..=16usize).flat_map(|bits| [0, 1, 8, 21].map(|len| (bits, len))) {
            let packed: Vec<u8> = (0..(len * bits).div_ceil(8)).map(|_| rng.u8(..)).collect();
            let text: String = packed.iter().map(|byte| format!("{byte:08b}")).collect();
            let numbers = (0..len).map(|index| u16::from_str_radix(&text[index * bits..][..bits], 2).unwrap());
            let bytes = |number: u16| if bits > 8 { number.to_ne_bytes().to_vec() } else { vec![number as u8] };
            let mut samples = vec![0; len * bits.div_ceil(8)];
            unpack(&packed, bits, &mut samples);
            assert_eq!(samples, numbers.flat_map(bytes).collect::<Vec<_>>(), "{len} samples of {bits} bits");
        }
    }
}
