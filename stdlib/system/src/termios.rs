//! The `termios` module.
#![allow(unsafe_code)]

use crate::call::{FileLike, checked, constants, errno_error};
use pyvm_vm::prelude::*;
use rustix::io::Errno;
use rustix::termios::{tcgetwinsize, tcsetwinsize};

pub static MODULE: NativeModule = NativeModule {
    name: "termios",
    doc: "The settings of terminals.",
    functions: &[Terminal::functions],
    classes: &[TerminalError::TYPE],
    setup: |thread, module| {
        constants!(thread, module;
            B0 B50 B75 B110 B134 B150 B200 B300 B600 B1200 B1800 B2400 B4800 B9600 B19200 B38400 B57600 B115200 B230400
            B460800 B500000 B576000 B921600 B1000000 B1152000 B1500000 B2000000 B2500000 B3000000 B3500000 B4000000 BRKINT
            BS0 BS1 BSDLY CBAUD CBAUDEX CIBAUD CLOCAL CR0 CR1 CR2 CR3 CRDLY CREAD CRTSCTS CS5 CS6 CS7 CS8 CSIZE CSTOPB ECHO
            ECHOCTL ECHOE ECHOK ECHOKE ECHONL ECHOPRT EXTA EXTB EXTPROC FF0 FF1 FFDLY FIOASYNC FIOCLEX FIONBIO FIONCLEX
            FIONREAD FLUSHO HUPCL ICANON ICRNL IEXTEN IGNBRK IGNCR IGNPAR IMAXBEL INLCR INPCK ISIG ISTRIP IUTF8 IXANY IXOFF
            IXON NCCS NL0 NL1 NLDLY NOFLSH OCRNL OFDEL OFILL OLCUC ONLCR ONLRET ONOCR OPOST PARENB PARMRK PARODD PENDIN TAB0
            TAB1 TAB2 TAB3 TABDLY TCFLSH TCGETA TCGETS TCIFLUSH TCIOFF TCIOFLUSH TCION TCOFLUSH TCOOFF TCOON TCSADRAIN
            TCSAFLUSH TCSANOW TCSBRK TCSBRKP TCSETA TCSETAF TCSETAW TCSETS TCSETSF TCSETSW TCXONC TIOCCONS TIOCEXCL TIOCGETD
            TIOCGPGRP TIOCGSERIAL TIOCGWINSZ TIOCINQ TIOCLINUX TIOCMBIC TIOCMBIS TIOCMGET TIOCMIWAIT TIOCMSET TIOCM_CAR
            TIOCM_CD TIOCM_CTS TIOCM_DSR TIOCM_DTR TIOCM_LE TIOCM_RI TIOCM_RNG TIOCM_RTS TIOCM_SR TIOCM_ST TIOCNOTTY TIOCNXCL
            TIOCOUTQ TIOCPKT TIOCSCTTY TIOCSETD TIOCSPGRP TIOCSSERIAL TIOCSTI TIOCSWINSZ TOSTOP VDISCARD VEOF VEOL VEOL2
            VERASE VINTR VKILL VLNEXT VMIN VQUIT VREPRINT VSTART VSTOP VSUSP VSWTC VT0 VT1 VTDLY VTIME VWERASE XTABS
            _POSIX_VDISABLE
        );
        Ok(())
    },
};

#[class(name = "termios.error", base = exc::Exception, payload = exc::BaseException, subclassable, weakrefs)]
struct TerminalError;

fn attempt<T: Send>(thread: &mut Thread, call: impl FnOnce() -> Result<T, Errno> + Send) -> PyResult<T> {
    thread.unlocked(call).map_err(|errno| errno_error(thread, TerminalError::class(), errno))
}

fn simple(
    thread: &mut Thread,
    call: unsafe extern "C" fn(i32, i32) -> i32,
    fd: FileLike,
    argument: i32,
) -> PyResult<()> {
    // SAFETY: the call takes no pointers.
    attempt(thread, || checked(unsafe { call(fd.0.0, argument) })).map(drop)
}

fn settings(thread: &mut Thread, fd: FileLike) -> PyResult<libc::termios> {
    // SAFETY: zeros make valid settings, which are valid to write.
    attempt(thread, || unsafe {
        let mut settings = std::mem::zeroed();
        checked(libc::tcgetattr(fd.0.0, &mut settings)).map(|_| settings)
    })
}

struct Terminal;

#[functions("termios")]
impl Terminal {
    /// Return a list of the four sets of flags, the two speeds and the control characters.
    fn tcgetattr(thread: &mut Thread, fd: FileLike) -> PyResult<Vec<Value>> {
        let now = settings(thread, fd)?;
        // SAFETY: the settings are valid.
        let speeds = unsafe { [libc::cfgetispeed(&now), libc::cfgetospeed(&now)] };
        let is_count = |index| now.c_lflag & libc::ICANON == 0 && [libc::VMIN, libc::VTIME].contains(&index);
        let describe =
            |(index, &code): (usize, &u8)| if is_count(index) { thread.value(code) } else { thread.value(&[code][..]) };
        let characters = thread.value(now.c_cc.iter().enumerate().map(describe).collect::<Vec<_>>());
        let numbers = [now.c_iflag, now.c_oflag, now.c_cflag, now.c_lflag].into_iter().chain(speeds);
        Ok(numbers.map(|number| thread.value(number)).chain([characters]).collect())
    }

    /// Apply a list such as tcgetattr() returns, at the moment that `when` names.
    fn tcsetattr(thread: &mut Thread, fd: FileLike, when: i32, attributes: &Value) -> PyResult<()> {
        let items_of = |thread: &Thread, list: &Value| {
            list.downcast::<List>().map(|list| list.items(thread).to_vec()).unwrap_or_default()
        };
        let Ok([numbers @ .., characters]) = <[Value; 7]>::try_from(items_of(thread, attributes)) else {
            bail!(thread, TypeError, "tcsetattr, arg 3: must be 7 element list");
        };
        let (mut new, mut speeds, characters) = (settings(thread, fd)?, (0, 0), items_of(thread, &characters));
        let fields =
            [&mut new.c_iflag, &mut new.c_oflag, &mut new.c_cflag, &mut new.c_lflag, &mut speeds.0, &mut speeds.1];
        for (field, number) in fields.into_iter().zip(numbers) {
            *field = number.to::<i64>(thread)? as u32;
        }
        if characters.len() != libc::NCCS {
            bail!(thread, TypeError, "tcsetattr: attributes[6] must be {} element list", libc::NCCS);
        }
        for (field, character) in new.c_cc.iter_mut().zip(characters) {
            *field = match character.downcast::<Bytes>().map(|bytes| bytes.as_slice()) {
                Some(&[code]) => code,
                None if character.as_int().is_some() => character.to::<i64>(thread)? as u8,
                _ => bail!(thread, TypeError, "tcsetattr: elements of attributes must be characters or integers"),
            };
        }
        // SAFETY: the settings are valid.
        attempt(thread, || unsafe {
            checked(libc::cfsetispeed(&mut new, speeds.0))?;
            checked(libc::cfsetospeed(&mut new, speeds.1))?;
            checked(libc::tcsetattr(fd.0.0, when, &new)).map(drop)
        })
    }

    /// Send a break.
    fn tcsendbreak(thread: &mut Thread, fd: FileLike, duration: i32) -> PyResult<()> {
        simple(thread, libc::tcsendbreak, fd, duration)
    }

    /// Wait until all output has been sent.
    fn tcdrain(thread: &mut Thread, fd: FileLike) -> PyResult<()> {
        attempt(thread, || rustix::termios::tcdrain(fd.0))
    }

    /// Discard the input or output that is waiting.
    fn tcflush(thread: &mut Thread, fd: FileLike, queue: i32) -> PyResult<()> {
        simple(thread, libc::tcflush, fd, queue)
    }

    /// Suspend or resume input or output.
    fn tcflow(thread: &mut Thread, fd: FileLike, action: i32) -> PyResult<()> {
        simple(thread, libc::tcflow, fd, action)
    }

    /// Return the rows and columns of a terminal's window.
    fn tcgetwinsize(thread: &mut Thread, fd: FileLike) -> PyResult<(u16, u16)> {
        attempt(thread, || tcgetwinsize(fd.0)).map(|size| (size.ws_row, size.ws_col))
    }

    /// Set the rows and columns of a terminal's window.
    fn tcsetwinsize(thread: &mut Thread, fd: FileLike, winsize: &Value) -> PyResult<()> {
        let Ok([rows, columns]) = <[Value; 2]>::try_from(ops::collect(thread, winsize)?) else {
            bail!(thread, TypeError, "tcsetwinsize, arg 2: must be a two-item sequence");
        };
        let (Ok(ws_row), Ok(ws_col)) = (rows.to::<i64>(thread)?.try_into(), columns.to::<i64>(thread)?.try_into())
        else {
            bail!(thread, OverflowError, "winsize value(s) out of range.");
        };
        attempt(thread, || tcsetwinsize(fd.0, rustix::termios::Winsize { ws_row, ws_col, ..tcgetwinsize(fd.0)? }))
    }
}
