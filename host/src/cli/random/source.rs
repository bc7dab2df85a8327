//! The arguments that choose a stream.

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::random::{CPP_DEFAULT_SEED, Generator, JaxKey, Stream, numpy_key};

/// No generator passes BigCrush with fewer (Salmon et al. 2011).
const FEWEST_RANDOM_ROUNDS: u32 = 6;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// philox or threefry, then 2x32, 4x32, 2x64 or 4x64 [default: philox4x32].
    #[arg(long, value_name = "NAME")]
    generator: Option<String>,

    /// Up to 16 for Philox, 32 for Threefry2 and 72 for Threefry4 [default: 10 for Philox, 20 for Threefry].
    #[arg(long, value_name = "R")]
    rounds: Option<u32>,

    /// The key: hexadecimal words, word 0 first [default: zero].
    #[arg(long, value_name = "W,W", value_parser = words)]
    key: Option<Words>,

    /// The first block's counter: hexadecimal words, word 0 first [default: zero].
    #[arg(long, value_name = "W,W,W,W", value_parser = words)]
    counter: Option<Words>,

    /// The key as one number, in decimal or after 0x. With --like, that library's seed.
    #[arg(long, value_name = "S", value_parser = number::<u128>, conflicts_with = "key")]
    seed: Option<u128>,

    /// The index of the first value. With --like curand, the offset of curand_init.
    #[arg(long, value_name = "N", value_parser = number::<u64>, default_value = "0")]
    offset: u64,

    /// Give another library's values.
    #[arg(long, value_name = "LIBRARY")]
    like: Option<Like>,

    /// With --like curand, the subsequence of curand_init.
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    subsequence: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Like {
    /// NumPy's Philox, by --seed or --key, and --counter.
    Numpy,
    /// cuRAND's device Philox, by --seed, --subsequence and --offset.
    Curand,
    /// JAX's Threefry, by --seed or --key.
    Jax,
    /// C++26's philox4x32 or philox4x64, by --generator and --seed.
    Cpp,
}

#[derive(Clone)]
struct Words(Vec<u64>);

fn words(text: &str) -> Result<Words> {
    let word = |word: &str| {
        let digits = word.strip_prefix("0x").unwrap_or(word);
        u64::from_str_radix(digits, 16)
            .map_err(|_| anyhow!("`{word}` is not a hexadecimal word of up to 64 bits"))
    };
    text.split(',').map(str::trim).map(word).collect::<Result<_>>().map(Words)
}

pub fn number<T: TryFrom<u128>>(text: &str) -> Result<T> {
    let parsed =
        text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u128::from_str_radix(digits, 16));
    let fitted = parsed.ok().and_then(|number| number.try_into().ok());
    fitted.with_context(|| format!("it must be a whole number from 0 to 2^{} - 1", 8 * size_of::<T>()))
}

impl Arguments {
    /// The stream, and the index of the first value.
    pub fn stream(&self) -> Result<(Stream, u64)> {
        let curand = self.like == Some(Like::Curand);
        ensure!(curand || self.subsequence.is_none(), "--subsequence is only for --like curand");
        let generator = self.generator()?;
        let stream = match self.like {
            None => self.own(generator)?,
            Some(like) => self.foreign(like, generator)?,
        };
        ensure!(
            stream.generator == generator,
            "that library's generator is {}, not {generator}",
            stream.generator
        );
        if generator.rounds() < FEWEST_RANDOM_ROUNDS {
            log::warn!("{generator} has too few rounds to give random numbers");
        }
        Ok((stream, if curand { 0 } else { self.offset }))
    }

    fn generator(&self) -> Result<Generator> {
        let name = self.generator.as_deref().unwrap_or(match self.like {
            Some(Like::Numpy) => "philox4x64",
            Some(Like::Jax) => "threefry2x32",
            _ => "philox4x32",
        });
        let named: Generator = name.parse()?;
        let Some(rounds) = self.rounds else { return Ok(named) };
        ensure!(
            !name.contains('-') || named.rounds() == rounds,
            "--generator {named} and --rounds {rounds} disagree"
        );
        Ok(named.with_rounds(rounds)?)
    }

    fn own(&self, generator: Generator) -> Result<Stream> {
        let mut stream = Stream::seeded(generator, self.seed()?)?;
        if let Some(Words(key)) = &self.key {
            stream.key = generator.pack("key", key, generator.key_words())?;
        }
        if let Some(Words(counter)) = &self.counter {
            stream.counter = generator.pack("counter", counter, generator.words())?;
        }
        Ok(stream)
    }

    fn foreign(&self, like: Like, generator: Generator) -> Result<Stream> {
        ensure!(
            self.counter.is_none() || like == Like::Numpy,
            "that library takes no --counter: use --offset"
        );
        ensure!(
            self.key.is_none() || matches!(like, Like::Numpy | Like::Jax),
            "that library takes no --key: use --seed"
        );
        let packed = |generator: Generator, what, given: &Option<Words>, wanted| {
            given.as_ref().map(|Words(words)| generator.pack(what, words, wanted)).transpose()
        };
        Ok(match like {
            Like::Numpy => {
                let key = packed(Generator::PHILOX4X64, "key", &self.key, 2)?.map(|key| key.words());
                let counter = packed(Generator::PHILOX4X64, "counter", &self.counter, 4)?.unwrap_or_default();
                Stream::numpy(key.unwrap_or(numpy_key(self.seed()?)), counter.words())
            }
            Like::Curand => Stream::curand(self.seed()?, self.subsequence.unwrap_or(0), self.offset),
            Like::Jax => match packed(Generator::THREEFRY2X32, "key", &self.key, 2)? {
                Some(key) => Stream::jax(JaxKey(key.words())),
                None => Stream::jax(JaxKey::seeded(self.seed()?)),
            },
            Like::Cpp => match (generator, self.seed) {
                (Generator::PHILOX4X32, None) => Stream::cpp_philox4x32(CPP_DEFAULT_SEED),
                (Generator::PHILOX4X64, None) => Stream::cpp_philox4x64(CPP_DEFAULT_SEED.into()),
                (Generator::PHILOX4X32, _) => Stream::cpp_philox4x32(self.seed()?),
                (Generator::PHILOX4X64, _) => Stream::cpp_philox4x64(self.seed()?),
                _ => bail!("C++ has philox4x32-10 and philox4x64-10, not {generator}"),
            },
        })
    }

    fn seed<T: TryFrom<u128>>(&self) -> Result<T> {
        let seed = self.seed.unwrap_or(0);
        T::try_from(seed)
            .map_err(|_| anyhow!("the seed {seed} has more than the {} bits that fit", 8 * size_of::<T>()))
    }
}
