// Never run: test_registers.py makes up samples at the labels.
	.text
	.macro function name
	.globl \name
	.type \name, %function
\name:
	.cfi_startproc
	.endm
	.macro done name
	.cfi_endproc
	.size \name, . - \name
	.endm

	function _start
	.cfi_undefined x30
	bl outer
	nop
	done _start

	function outer
	stp x29, x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	mov x29, sp
	bl leaf
	bl with_vectors
	nop
	done outer

	function leaf
	nop
	ret
	done leaf

	function with_vectors
	.inst 0x043f57df // addvl sp, sp, #-2
	// The CFA is sp + 16 * VG.
	.cfi_escape 0x0f, 8, 0x8f, 0, 0x92, 46, 0, 0x40, 0x1e, 0x22
	nop
	ret
	done with_vectors
