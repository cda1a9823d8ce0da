//! The bytes of vector instructions on doubles, which dynasm has for AVX2 but not for AVX-512. The two differ only in
//! their prefix, VEX or EVEX (Intel's manual, volume 2, chapter 2).

use dynasmrt::DynasmApi;

#[derive(Clone, Copy, PartialEq)]
pub enum Vectors {
    Avx2,
    Avx512,
}

impl Vectors {
    pub fn bytes(self) -> i32 {
        if self == Self::Avx2 { 32 } else { 64 }
    }

    /// AVX2 has one more, which holds the mask of the lanes in use.
    pub fn registers(self) -> usize {
        if self == Self::Avx2 { 15 } else { 32 }
    }
}

/// The implied prefix, the opcode map and the opcode.
#[derive(Clone, Copy)]
pub struct Opcode(u8, u8, u8);

pub const LOAD: Opcode = Opcode(1, 1, 0x10);
pub const STORE: Opcode = Opcode(1, 1, 0x11);
pub const SQRT: Opcode = Opcode(1, 1, 0x51);
pub const AND: Opcode = Opcode(1, 1, 0x54);
pub const AND_NOT: Opcode = Opcode(1, 1, 0x55);
pub const OR: Opcode = Opcode(1, 1, 0x56);
pub const XOR: Opcode = Opcode(1, 1, 0x57);
pub const ADD: Opcode = Opcode(1, 1, 0x58);
pub const MUL: Opcode = Opcode(1, 1, 0x59);
pub const SUB: Opcode = Opcode(1, 1, 0x5c);
pub const DIV: Opcode = Opcode(1, 1, 0x5e);
pub const COMPARE: Opcode = Opcode(1, 1, 0xc2);
pub const BROADCAST: Opcode = Opcode(1, 2, 0x19);
pub const ROUND: Opcode = Opcode(1, 3, 0x09);
// Only in AVX2.
pub const LOAD_BY_VECTOR: Opcode = Opcode(1, 2, 0x2d);
pub const STORE_BY_VECTOR: Opcode = Opcode(1, 2, 0x2f);
pub const BLEND_BY_VECTOR: Opcode = Opcode(1, 3, 0x4b);
// Only in AVX-512, whose masks have registers of their own.
pub const VECTOR_OF_MASK: Opcode = Opcode(2, 2, 0x38);
pub const MASK_OF_VECTOR: Opcode = Opcode(2, 2, 0x39);
pub const BLEND_BY_MASK: Opcode = Opcode(1, 2, 0x65);
/// `kmovw k1, eax`
pub const FIRST_MASK_FROM_EAX: [u8; 4] = [0xc5, 0xf8, 0x92, 0xc8];

#[derive(Clone, Copy)]
pub enum Operand {
    Vector(u8),
    /// A base register, any index register, and an offset.
    Memory(u8, Option<u8>, i32),
}

/// Which lanes an AVX-512 instruction writes, by the number of a mask register.
#[derive(Clone, Copy)]
pub enum Lanes {
    All,
    Only(u8),
    ZeroBut(u8),
}

/// `main` is the result, or what is stored. An instruction with one source ignores `first`, which must then be 0.
pub fn encode(code: &mut impl DynasmApi, vectors: Vectors, opcode: Opcode, lanes: Lanes, operands: (u8, u8, Operand)) {
    const NO_INDEX: u8 = 4;
    let (Opcode(prefix, map, opcode), (main, first, last)) = (opcode, operands);
    let inverted_bit = |number: u8, bit: u8| !number >> bit & 1;
    let (x, b) = match last {
        Operand::Vector(vector) => (inverted_bit(vector, 4), inverted_bit(vector, 3)),
        Operand::Memory(base, index, _) => (inverted_bit(index.unwrap_or(NO_INDEX), 3), inverted_bit(base, 3)),
    };
    let extensions = inverted_bit(main, 3) << 7 | x << 6 | b << 5 | map;
    let source = (!first & 15) << 3 | 4 | prefix;
    let mask = match lanes {
        Lanes::All => 0,
        Lanes::Only(mask) => mask,
        Lanes::ZeroBut(mask) => 0x80 | mask,
    };
    match vectors {
        Vectors::Avx2 => code.extend([0xc4, extensions, source, opcode]),
        Vectors::Avx512 => {
            let (extensions, size) = (extensions | inverted_bit(main, 4) << 4, 0x40 | inverted_bit(first, 4) << 3);
            code.extend([0x62, extensions, 0x80 | source, size | mask, opcode]);
        }
    }
    match last {
        Operand::Vector(vector) => code.push(0xc0 | (main & 7) << 3 | vector & 7),
        Operand::Memory(base, index, offset) => {
            code.extend([0x84 | (main & 7) << 3, (index.unwrap_or(NO_INDEX) & 7) << 3 | base & 7]);
            code.push_i32(offset);
        }
    }
}

#[test]
fn the_bytes_are_those_of_the_gnu_assembler() {
    let bytes = |vectors, opcode, lanes, operands| {
        let mut code = dynasmrt::VecAssembler::<dynasmrt::x64::X64Relocation>::new(0);
        encode(&mut code, vectors, opcode, lanes, operands);
        code.finalize().unwrap()
    };
    // vsubpd ymm9, ymm3, ymm12; vdivpd zmm25, zmm18, zmm29; vmovupd zmm9{k1}{z}, [r13 + r8 + 0x1001]
    assert_eq!(bytes(Vectors::Avx2, SUB, Lanes::All, (9, 3, Operand::Vector(12))), [0xc4, 0x41, 0x65, 0x5c, 0xcc]);
    assert_eq!(
        bytes(Vectors::Avx512, DIV, Lanes::All, (25, 18, Operand::Vector(29))),
        [0x62, 0x01, 0xed, 0x40, 0x5e, 0xcd]
    );
    let load = (9, 0, Operand::Memory(13, Some(8), 0x1001));
    assert_eq!(
        bytes(Vectors::Avx512, LOAD, Lanes::ZeroBut(1), load),
        [0x62, 0x11, 0xfd, 0xc9, 0x10, 0x8c, 0x05, 0x01, 0x10, 0x00, 0x00]
    );
}
