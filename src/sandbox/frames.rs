//! Lists of byte strings, in which mutmake and a JVM talk. `Frames.java` has the other side.

pub fn pack(frames: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut bytes = (frames.len() as u32).to_be_bytes().to_vec();
    for frame in frames.iter().map(AsRef::as_ref) {
        bytes.extend((frame.len() as u32).to_be_bytes());
        bytes.extend(frame);
    }
    bytes
}

/// Nothing if it is cut short.
pub fn unpack(mut bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let number = |bytes: &mut &[u8]| Some(u32::from_be_bytes(bytes.split_off(..4)?.try_into().ok()?) as usize);
    (0..number(&mut bytes)?).map(|_| number(&mut bytes).and_then(|length| bytes.split_off(..length))).collect()
}

/// One frame, in which a NUL ends each word.
pub fn words(words: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    words.into_iter().flat_map(|word| [word.as_ref(), b"\0"].concat()).collect()
}
