//! Prints a type for people, in a notation close to WGSL.

use std::collections::HashSet;
use std::fmt::{self, Formatter};

use rspirv::spirv::FPEncoding;

use super::{Constant, Decoration, Image, Kind, Type, graph};

/// How many types one printout names before the rest becomes `..`. More than a screenful helps nobody, and the limit
/// bounds both the text of a type that shares subtypes and the recursion through pointers.
const MAX_PRINTED: usize = 200;

impl fmt::Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printer { f, spelled: HashSet::new(), left: MAX_PRINTED }.ty(self)
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{self:#}")
    }
}

struct Printer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    /// The structs whose members have been printed. They go by their name from then on, which also ends cycles.
    spelled: HashSet<usize>,
    left: usize,
}

impl Printer<'_, '_> {
    fn ty(&mut self, ty: &Type) -> fmt::Result {
        let Some(left) = self.left.checked_sub(1) else { return self.f.write_str("..") };
        self.left = left;
        self.decorations(ty.decorations())?;
        match ty.kind() {
            Kind::Void => self.f.write_str("void"),
            Kind::Bool => self.f.write_str("bool"),
            Kind::Int { width, signed } => write!(self.f, "{}{width}", if signed { 'i' } else { 'u' }),
            Kind::Float { width, encoding: None } => write!(self.f, "f{width}"),
            Kind::Float { width, encoding: Some(FPEncoding::BFloat16KHR) } => write!(self.f, "bf{width}"),
            Kind::Float { width, encoding: Some(encoding) } => write!(self.f, "f{width}<{encoding:?}>"),
            Kind::Vector { component, count } => self.around(&format!("vec{count}<"), &component, ">"),
            Kind::Matrix { column, count } => match column.kind() {
                Kind::Vector { component, count: rows } => self.around(&format!("mat{count}x{rows}<"), &component, ">"),
                _ => self.around(&format!("mat{count}<"), &column, ">"),
            },
            Kind::Image(image) => self.around("image<", &image.sampled_type, &image_operands(&image)),
            Kind::Sampler => self.f.write_str("sampler"),
            Kind::SampledImage { image } => self.around("sampled<", &image, ">"),
            Kind::Array { element, length } => self.around("array<", &element, &format!(", {length}>")),
            Kind::RuntimeArray { element } => self.around("array<", &element, ">"),
            Kind::Struct { .. } => self.structure(ty),
            Kind::Opaque { name } => write!(self.f, "opaque<{name:?}>"),
            Kind::Pointer { storage_class, pointee } => self.around(&format!("ptr<{storage_class:?}, "), &pointee, ">"),
            Kind::Function { returns, parameters } => {
                self.f.write_str("fn(")?;
                self.list(parameters, |printer, parameter| printer.ty(&parameter))?;
                self.around(") -> ", &returns, "")
            }
            Kind::Event => self.f.write_str("event"),
            Kind::DeviceEvent => self.f.write_str("device_event"),
            Kind::ReserveId => self.f.write_str("reserve_id"),
            Kind::Queue => self.f.write_str("queue"),
            Kind::Pipe { access } => write!(self.f, "pipe<{access:?}>"),
            Kind::ForwardPointer { pointer, .. } => self.around("forward ", &pointer, ""),
            Kind::PipeStorage => self.f.write_str("pipe_storage"),
            Kind::NamedBarrier => self.f.write_str("named_barrier"),
            Kind::AccelerationStructure => self.f.write_str("acceleration_structure"),
            Kind::CooperativeMatrix { component, scope, rows, columns, usage } => {
                let usage = usage.map(|usage| format!(", use {usage}")).unwrap_or_default();
                self.around("cooperative_matrix<", &component, &format!(", {rows}, {columns}, scope {scope}{usage}>"))
            }
            Kind::RayQuery => self.f.write_str("ray_query"),
            Kind::Unknown { .. } => self.unknown(ty),
        }
    }

    fn around(&mut self, before: &str, ty: &Type, after: &str) -> fmt::Result {
        self.f.write_str(before)?;
        self.ty(ty)?;
        self.f.write_str(after)
    }

    fn structure(&mut self, ty: &Type) -> fmt::Result {
        match (self.spelled.insert(ty.address()), ty.name()) {
            (false, Some(name)) => return write!(self.f, "{}", name.escape_debug()),
            (false, None) => return write!(self.f, "%{}", ty.node().id),
            (true, Some(name)) => write!(self.f, "struct {} {{ ", name.escape_debug())?,
            (true, None) => write!(self.f, "struct %{} {{ ", ty.node().id)?,
        }
        self.list(ty.members(), |printer, member| {
            printer.decorations(member.decorations())?;
            if let Some(name) = member.name() {
                write!(printer.f, "{}: ", name.escape_debug())?;
            }
            printer.ty(&member.ty())
        })?;
        self.f.write_str(" }")
    }

    fn unknown(&mut self, ty: &Type) -> fmt::Result {
        let label = &ty.node().label;
        let mut links = ty.links();
        write!(self.f, "Op{:?}(", label.opcode)?;
        self.list(&label.operands, |printer, operand| match operand.id_ref_any().and_then(|_| links.next()) {
            Some(link) if graph::is_type(link.node().label.opcode) => printer.ty(&link),
            Some(link) => {
                write!(printer.f, "{}", Constant::of(link.cursor()).unwrap_or(Constant::Defined { id: link.node().id }))
            }
            None => write!(printer.f, "{operand}"),
        })?;
        self.f.write_str(")")
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        for (index, item) in items.into_iter().enumerate() {
            self.f.write_str(if index == 0 { "" } else { ", " })?;
            if self.left == 0 {
                return self.f.write_str("..");
            }
            print(self, item)?;
        }
        Ok(())
    }

    fn decorations(&mut self, decorations: &[Decoration]) -> fmt::Result {
        if !self.f.alternate() {
            return Ok(());
        }
        decorations.iter().try_for_each(|decoration| write!(self.f, "@{decoration} "))
    }
}

fn image_operands(image: &Image) -> String {
    let flags = [
        (image.depth == Some(true), ", depth"),
        (image.depth.is_none(), ", maybe depth"),
        (image.arrayed, ", arrayed"),
        (image.multisampled, ", multisampled"),
        (image.sampled == Some(true), ", sampled"),
        (image.sampled == Some(false), ", storage"),
    ];
    let flags: String = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect();
    let access = image.access.map(|access| format!(", {access:?}")).unwrap_or_default();
    format!(", {}{flags}, {:?}{access}>", format!("{:?}", image.dim).trim_start_matches("Dim"), image.format)
}
