//! The codec and the verifier, on compiled code that is then damaged.

use pyvm_compiler::{Mode, Options, compile};
use pyvm_opcodes::{
    Access, CodeBody, CodeHead, Constant, Field, Instruction, Opcode, Position, disassemble, encode, verify, wordcode,
};

fn image(source: &str) -> Vec<u8> {
    compile(source, Mode::Exec, &Options::default()).unwrap().image
}

fn decode(image: &[u8]) -> (CodeHead<'_>, CodeBody<'_>) {
    let (head, body) = CodeHead::decode(image).unwrap();
    (head, CodeBody::decode(body).unwrap())
}

#[test]
fn encodings_round_trip() {
    let image = image("'doc'\ntry: a = (1 << 80, -1.5, 2j, b'b', ...), a[1:], a in {1}, lambda: (\n0)\nexcept E: pass");
    let (head, body) = decode(&image);
    assert_eq!(encode(&head, &body), image);
    assert_eq!(Position::encode_all(Position::decode_all(&body.positions)), *body.positions);
    assert_eq!(wordcode::decode(&wordcode::encode(&body.instructions)).unwrap(), *body.instructions);
    assert_eq!(CodeBody::docstring(CodeHead::decode(&image).unwrap().1), Ok(Some(&b"doc"[..])));
}

#[test]
fn damaged_images_never_panic() {
    let image = image(include_str!("listings/unwinding.py"));
    assert!((0..image.len()).all(|length| disassemble(&image[..length]).is_err()));
    for index in 0..image.len() {
        for flipped in [0x01, 0x10, 0x80] {
            let mut damaged = image.clone();
            damaged[index] ^= flipped;
            _ = disassemble(&damaged);
        }
    }
}

#[test]
fn the_verifier_names_each_fault() {
    let image = image("if a: f(k=1)");
    let fault = |opcode: Opcode, damage: fn(&mut Instruction)| {
        let (head, mut body) = decode(&image);
        damage(body.instructions.iter_mut().rfind(|instruction| instruction.opcode == opcode).unwrap());
        verify(&head, &body).unwrap_err().0
    };
    assert_eq!(fault(Opcode::LOAD_NAME, |load| load.a = 9), "register out of range");
    assert_eq!(fault(Opcode::LOAD_NAME, |load| load.c = 9), "name out of range");
    assert_eq!(fault(Opcode::LOAD_NAME, |load| load.set_access(Field::A, Access::Take)), "only a source has an access");
    assert_eq!(fault(Opcode::MOVE, |copy| copy.c = 9), "constant out of range");
    assert_eq!(fault(Opcode::MOVE, |copy| copy.accesses = 0b11_00_00), "access out of range");
    assert_eq!(fault(Opcode::MOVE, |copy| copy.accesses |= 0x40), "access out of range");
    assert_eq!(fault(Opcode::JUMP_IF_TRUE, |jump| jump.c = 99), "jump target out of range");
    assert_eq!(fault(Opcode::JUMP_IF_TRUE, |jump| jump.x = 1), "selector out of range");
    assert_eq!(fault(Opcode::CALL_KW, |call| call.c = 0), "bad keyword names");
    assert_eq!(fault(Opcode::CALL_KW, |call| call.x = 9), "only temporaries are taken");
    assert_eq!(fault(Opcode::CLEAR, |clear| clear.opcode = Opcode::YIELD_VALUE), "yield outside a generator");
    assert_eq!(fault(Opcode::RETURN_VALUE, |exit| *exit = Instruction::new(Opcode::NOP)), "control runs off the end");
}

#[test]
fn the_verifier_checks_operands_that_are_not_used() {
    let image_of_raise = image("raise f()");
    let (head, mut body) = decode(&image_of_raise);
    body.instructions.iter_mut().find(|each| each.opcode == Opcode::RAISE_VARARGS).unwrap().x = 0;
    assert_eq!(verify(&head, &body).unwrap_err().0, "an unused operand is taken");

    let module = image("def f(): yield");
    let constants = decode(&module).1.constants;
    let Some(Constant::Code(function)) = constants.iter().find(|each| matches!(each, Constant::Code(_))) else {
        panic!("the module has no function")
    };
    let (head, mut body) = decode(function);
    let beyond = body.register_count.into();
    body.instructions.iter_mut().find(|each| each.opcode == Opcode::YIELD_VALUE).unwrap().c = beyond;
    assert_eq!(verify(&head, &body).unwrap_err().0, "register out of range");
}

#[test]
fn the_verifier_notices_a_missing_instruction() {
    let image = image("f(); g()");
    for (index, problem) in
        [(0, "reads what may be vacant"), (2, "overwrites a temporary"), (5, "returns with a temporary")]
    {
        let (head, mut body) = decode(&image);
        body.instructions[index] = Instruction::new(Opcode::NOP);
        assert!(verify(&head, &body).unwrap_err().0.starts_with(problem));
    }
}
