//! Reading what a certificate says.

use crate::errors::raise;
use pyvm_vm::prelude::*;
use x509_parser::extensions::{DistributionPointName, GeneralName, ParsedExtension};
use x509_parser::x509::X509Name;

/// A tuple of its parts, each a tuple of pairs: an attribute's dotted number, and its text.
fn name_value(thread: &Thread, name: &X509Name) -> Value {
    let parts = name.iter().map(|part| {
        let pairs = part
            .iter()
            .map(|pair| thread.value((pair.attr_type().to_id_string(), &*String::from_utf8_lossy(pair.as_slice()))));
        Tuple::from_vec(thread, pairs.collect()).into()
    });
    Tuple::from_vec(thread, parts.collect()).into()
}

fn general_name(thread: &Thread, name: &GeneralName) -> Value {
    let unsupported = || thread.value("<unsupported>");
    thread.value(match name {
        GeneralName::DNSName(name) => ("DNS", thread.value(*name)),
        GeneralName::RFC822Name(name) => ("email", thread.value(*name)),
        GeneralName::URI(name) => ("URI", thread.value(*name)),
        GeneralName::IPAddress(address) => ("IP Address", thread.value(*address)),
        GeneralName::DirectoryName(name) => ("DirName", name_value(thread, name)),
        GeneralName::RegisteredID(number) => ("Registered ID", thread.value(number.to_id_string())),
        GeneralName::X400Address(_) => ("X400Name", unsupported()),
        GeneralName::EDIPartyName(_) => ("EdiPartyName", unsupported()),
        _ => ("othername", unsupported()),
    })
}

pub struct Certificates;

#[functions("_tls")]
impl Certificates {
    /// Return a dict of the fields of a certificate that is given in DER.
    fn parse_certificate(thread: &mut Thread, der: &Bytes) -> PyResult<Obj<Dict>> {
        let (_, certificate) = x509_parser::parse_x509_certificate(der)
            .map_err(|error| raise(thread, "BAD_CERTIFICATE", &error.to_string()))?;
        let (mut names, mut links) = (Vec::new(), Vec::new());
        let mut link = |kind: &str, place: &GeneralName| {
            if let GeneralName::URI(place) = place {
                links.push(thread.value((kind, *place)));
            }
        };
        for extension in certificate.extensions() {
            match extension.parsed_extension() {
                ParsedExtension::SubjectAlternativeName(listed) => {
                    names.extend(listed.general_names.iter().map(|name| general_name(thread, name)))
                }
                ParsedExtension::AuthorityInfoAccess(ways) => {
                    ways.iter().for_each(|way| link(&way.access_method.to_id_string(), &way.access_location));
                }
                ParsedExtension::CRLDistributionPoints(points) => {
                    for point in points.iter() {
                        if let Some(DistributionPointName::FullName(places)) = &point.distribution_point {
                            places.iter().for_each(|place| link("revocations", place));
                        }
                    }
                }
                _ => {}
            }
        }
        let (fields, validity) = (Dict::new(thread), certificate.validity());
        fields.define(thread, "subject", name_value(thread, certificate.subject()));
        fields.define(thread, "issuer", name_value(thread, certificate.issuer()));
        fields.define(thread, "version", certificate.version().0 + 1);
        fields.define(thread, "serial", certificate.raw_serial());
        fields.define(thread, "validity", (validity.not_before.timestamp(), validity.not_after.timestamp()));
        fields.define(
            thread,
            "is_authority",
            certificate.is_ca() || certificate.version().0 == 0 && certificate.subject() == certificate.issuer(),
        );
        fields.define(thread, "names", names);
        fields.define(thread, "links", links);
        Ok(fields)
    }
}
