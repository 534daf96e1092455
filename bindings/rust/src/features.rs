//! What the device advertises. The library alone knows the profiles, so each feature is a tiny kernel
//! that the device is asked whether it accepts.

use crate::ffi::{Device, Dim3};
use crate::launcher::Launcher;
use crate::translate::scalar_name;
use cubecl_common::profile::TimingMethod;
use cubecl_core::ir::features::{
    AtomicUsage, ComplexUsage, CubeMmaConfig, Features, MmaConfig, Plane, ScaledMmaConfig, Tma, TypeUsage,
};
use cubecl_core::ir::interfaces::TypedExt;
use cubecl_core::ir::types::MatrixIdent;
use cubecl_core::ir::{
    AddressType, ComplexKind, ContiguousElements, DeviceIdentity, DeviceProperties, ElemType, FloatKind,
    HardwareProperties, IntKind, MemoryDeviceProperties, MmaProperties, OpaqueType, TargetProperties, Type, UIntKind,
};
use cubecl_server::storage::BytesStorage;

use ElemType::{Float, Int, UInt};
use FloatKind::*;

const INTEGERS: [ElemType; 8] = [
    Int(IntKind::I8),
    Int(IntKind::I16),
    Int(IntKind::I32),
    Int(IntKind::I64),
    UInt(UIntKind::U8),
    UInt(UIntKind::U16),
    UInt(UIntKind::U32),
    UInt(UIntKind::U64),
];
const FLOATS: [FloatKind; 5] = [F16, BF16, Flex32, F32, F64];
const BYTE_FLOATS: [FloatKind; 5] = [E4M3, E5M2, E2M3, E3M2, E2M1];
const LARGEST_ALLOCATION: u64 = 1 << 36;

pub fn target_properties() -> TargetProperties {
    let contiguous_elements = ContiguousElements::new(|ctx, role, matrix| match role {
        MatrixIdent::Accumulator => 2,
        MatrixIdent::A | MatrixIdent::B => 32 / matrix.deref(ctx).elem_ty.size_bits(ctx),
    });
    TargetProperties { mma: MmaProperties { contiguous_elements, ..Default::default() } }
}

pub fn properties(launcher: &Launcher) -> DeviceProperties {
    let limits = launcher.device.limits();
    let mut probe = Probe { device: &launcher.device, features: Features::default() };
    probe.types();
    probe.atomics();
    probe.cooperation();
    probe.fragments();
    if limits.plane == 32 {
        probe.manual_mma();
    }
    let has_matrices = !probe.features.matmul.cmma.is_empty();
    let axes = |Dim3(x, y, z)| (x, y, z);
    // Kernels choose their GPU paths when the device has no CPU cores. Nothing here may depend on the host,
    // since it can change which kernel a library picks, and with that the answer.
    let hardware = HardwareProperties {
        load_width: 128,
        vector_register_count: None,
        plane_size_min: limits.plane,
        plane_size_max: limits.plane,
        max_bindings: 127,
        max_shared_memory_size: limits.shared_bytes as usize,
        max_cube_count: axes(limits.cube_count),
        max_units_per_cube: limits.units_per_cube,
        max_cube_dim: axes(limits.cube_dim),
        num_streaming_multiprocessors: None,
        num_cpu_cores: None,
        last_level_cache_size: None,
        num_tensor_cores: has_matrices.then_some(4),
        min_tensor_cores_dim: has_matrices.then_some(8),
        max_vector_size: 64,
        cube_mma_reserved_shared_memory: 0,
    };
    let identity = DeviceIdentity {
        name: format!("cuberef ({})", launcher.profile),
        fingerprint: format!("cuberef_{}_{}", launcher.profile, limits.plane),
        physical: None,
    };
    let memory = MemoryDeviceProperties::new(LARGEST_ALLOCATION, BytesStorage::ALIGNMENT as u64);
    DeviceProperties::new(probe.features, memory, hardware, TimingMethod::System, identity)
}

struct Probe<'a> {
    device: &'a Device,
    features: Features,
}

impl Probe<'_> {
    fn accepts(&self, text: &str) -> bool {
        self.device.parse(text, "probe").is_ok_and(|kernel| self.device.accepts(&kernel).is_ok())
    }

    /// In `body`, `x` is a buffer and `s` a shared array of that element.
    fn allows(&self, element: ElemType, body: &str) -> bool {
        let name = scalar_name(element, AddressType::U32);
        self.accepts(&format!("kernel probe(x: mut [{name}]) {{ shared s: [{name}; 256]; {body} }}"))
    }

    fn types(&mut self) {
        let stored = TypeUsage::Conversion | TypeUsage::Buffer;
        let computed = INTEGERS.into_iter().chain(FLOATS.map(Float)).chain([ElemType::Index, ElemType::Bool]);
        let converted = BYTE_FLOATS.into_iter().chain([E2M1x2, UE8M0, TF32]).map(Float);
        for (element, usage) in computed.map(|it| (it, TypeUsage::all())).chain(converted.map(|it| (it, stored))) {
            if self.allows(element, "") {
                self.features.types.elem.insert(element, usage);
            }
        }
        for element in [ComplexKind::C32, ComplexKind::C64].map(ElemType::Complex) {
            for (usage, body) in [
                (ComplexUsage::Core, "let y = conj(x[0]);"),
                (ComplexUsage::Compare, "let y = x[0] == x[1];"),
                (ComplexUsage::Math, "let y = exp(x[0]);"),
            ] {
                if self.allows(element, body) {
                    self.features.types.elem.insert(element, stored);
                    self.features.types.complex.entry(element).or_default().insert(usage);
                }
            }
        }
        self.features.types.address.extend([AddressType::U32, AddressType::U64]);
        self.features.memory_reinterpret = true;
        self.features.alignment = true;
    }

    fn atomics(&mut self) {
        for element in INTEGERS.into_iter().chain(FLOATS.map(Float)) {
            for (usage, body) in [
                (AtomicUsage::LoadStore, "atomic_store(x[0], atomic_load(x[1]));"),
                (AtomicUsage::Exchange, "atomic_swap(x[0], 1);"),
                (AtomicUsage::Add, "atomic_add(x[0], 1);"),
                (AtomicUsage::MinMax, "atomic_max(x[0], 1);"),
                (AtomicUsage::Bitwise, "atomic_or(x[0], 1);"),
                (AtomicUsage::CompareExchange, "atomic_compare_and_swap(x[0], 0, 1);"),
            ] {
                if self.allows(element, body) {
                    for lanes in [1, 2, 4, 8] {
                        let cell = Type::atomic(element.with_vector_size(lanes));
                        self.features.types.atomic.entry(cell).or_default().insert(usage);
                    }
                }
            }
        }
    }

    fn cooperation(&mut self) {
        self.features.plane = Plane::Ops | Plane::Sync | Plane::NonUniformControlFlow;
        self.features.device_memory_scope = true;
        self.features.cube_cluster = self.accepts("#[cluster(2, 1, 1)] kernel probe() {}");
        if self.accepts("kernel probe() { shared b: barrier; barrier_arrive(b); }") {
            self.features.types.opaque.insert(OpaqueType::Barrier);
        }
        self.features.copy_async = self.allows(Float(F32), "copy_async(x[0], s[0], 1);");
        if self.accepts("kernel probe(x: mut TensorMap<f32>) { shared s: [f32; 32]; tma_store(s, x, 0); }") {
            self.features.types.opaque.insert(OpaqueType::TensorMap);
            self.features.tma.insert(Tma::Base);
        }
        if self.device.limits().has_newer_tensor_maps {
            self.features.tma |= Tma::Im2colWide | Tma::SwizzleAtomicity;
        }
    }

    /// A profile may accept any product. These are the ones that some GPU has.
    fn fragments(&mut self) {
        let int = Int(IntKind::I32);
        let halves = [(F16, F16), (F16, F32), (BF16, BF16), (BF16, F32)].map(|(a, c)| (Float(a), Float(c)));
        let narrow = [&halves[..], &[(Int(IntKind::I8), int), (UInt(UIntKind::U8), int)]].concat();
        let simdgroup = [&halves[..], &[(Float(F32), Float(F32))]].concat();
        for ((m, n, k), types) in [
            ((16, 16, 16), &narrow[..]),
            ((32, 8, 16), &narrow),
            ((8, 32, 16), &narrow),
            ((16, 16, 8), &[(Float(TF32), Float(F32))]),
            ((8, 8, 8), &simdgroup),
        ] {
            for &(a_type, cd_type) in types {
                let config = MmaConfig { a_type, b_type: a_type, cd_type, m, n, k };
                if self.multiplies(config, "Plane") {
                    self.features.matmul.cmma.insert(config);
                }
            }
        }
        for (a_type, cd_type) in halves {
            if self.multiplies(MmaConfig { a_type, b_type: a_type, cd_type, m: 128, n: 128, k: 128 }, "Cube") {
                self.features.matmul.cube_mma.insert(CubeMmaConfig {
                    a_type,
                    b_type: a_type,
                    cd_type,
                    m_granularity: 32,
                    m_max: 128,
                    n_granularity: 32,
                    n_max: 128,
                    k_granularity: 16,
                    k_max: 128,
                    units_per_block: None,
                });
            }
        }
        let addressed = "matrix a: A<f16, 16, 16, 16>; cmma_load(a, x[0], tensor_layout(u32x2(16, 16)));";
        self.features.matmul.cmma_tensor_addressing = self.allows(Float(F16), addressed);
    }

    fn multiplies(&self, MmaConfig { a_type, cd_type, m, n, k, .. }: MmaConfig, scope: &str) -> bool {
        let [factor, sum] =
            [a_type, cd_type].map(|it| format!("{}, {m}, {n}, {k}, {scope}", scalar_name(it, AddressType::U32)));
        let matrices = format!("matrix a: A<{factor}>; matrix b: B<{factor}>; matrix c: Accumulator<{sum}>;");
        self.accepts(&format!("kernel probe() {{ {matrices} cmma_execute(a, b, c, c); }}"))
    }

    fn manual_mma(&mut self) {
        let pairs = |types: &[ElemType], sum| -> Vec<_> {
            types.iter().flat_map(|&a| types.iter().map(move |&b| (a, b, sum))).collect()
        };
        let mut products = pairs(&BYTE_FLOATS.map(Float), Float(F32));
        products.extend(pairs(&[Int(IntKind::I8), UInt(UIntKind::U8)], Int(IntKind::I32)));
        products.extend([F16, BF16, TF32, E2M1x2].map(|it| (Float(it), Float(it), Float(F32))));
        for (a_type, b_type, cd_type) in products {
            let is_packed = a_type == Float(E2M1x2);
            let (m, n, k) = (16, 8, if is_packed { 64 } else { 32 / a_type.size() as u32 });
            let [a, b, c] = [a_type, b_type, cd_type].map(|it| scalar_name(it, AddressType::U32));
            let operands = format!(
                "reinterpret::<{a}x{}>(u32x4(0)), reinterpret::<{b}x{:02}>(u32x2(0)), {c}x4(0)",
                16 / a_type.size(),
                8 / a_type.size()
            );
            if !is_packed && self.allows(a_type, &format!("let d = mma({operands});")) {
                self.features.matmul.mma.insert(MmaConfig { a_type, b_type, cd_type, m, n, k });
            }
            let scales: &[_] = if is_packed { &[(UE8M0, 2), (E4M3, 4)] } else { &[(UE8M0, 1)] };
            for &(scale, scales_factor) in scales {
                if self.allows(Float(scale), &format!("let d = mma_scaled({operands}, x[0], x[1]);")) {
                    let scales_type = Float(scale);
                    let config = ScaledMmaConfig { a_type, b_type, cd_type, scales_type, m, n, k, scales_factor };
                    self.features.matmul.scaled_mma.insert(config);
                }
            }
        }
        for element in [Float(F16), Float(BF16)] {
            if self.allows(element, "store_matrix(s[0], load_matrix(s[0], 4));") {
                self.features.matmul.ldmatrix.insert(element);
                self.features.matmul.stmatrix.insert(element);
            }
        }
    }
}
