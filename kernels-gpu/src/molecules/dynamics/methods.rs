//! The list of the thermostats, or of the barostats, that there are.

/// Declares an enum with a variant for each method, from the method's module and its word in an `.mdp` file. The
/// module has a static `DEFINITION`. So a method can be chosen exactly if it is implemented.
macro_rules! methods {
    ($(#[$doc:meta])* $name:ident: $($variant:ident in $module:ident = $word:literal,)+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`")] $variant,)+
        }

        impl $name {
            /// The method that an `.mdp` file means by `word`, if mote has it.
            pub fn named(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)+
                    _ => None,
                }
            }

            /// Its kernels, and the state that it starts with.
            pub fn definition(self) -> &'static Definition {
                match self {
                    $(Self::$variant => &$module::DEFINITION,)+
                }
            }
        }
    };
}
pub(super) use methods;
