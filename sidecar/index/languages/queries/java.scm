(module_declaration name: (_) @module) @definition
[(class_declaration name: (_) @class) (record_declaration name: (_) @class)] @definition
[(interface_declaration name: (_) @interface) (annotation_type_declaration name: (_) @interface)] @definition
(enum_declaration name: (_) @enum) @definition
(enum_constant name: (_) @constant) @definition
[(method_declaration name: (_) @method)
 (constructor_declaration name: (_) @method)
 (compact_constructor_declaration name: (_) @method)
 (annotation_type_element_declaration name: (_) @method)] @definition
(field_declaration declarator: (variable_declarator name: (_) @variable)) @definition
(constant_declaration declarator: (variable_declarator name: (_) @constant)) @definition
(record_declaration parameters: (formal_parameters (formal_parameter name: (_) @field) @definition))

(ERROR "class" . (identifier) @class @definition)

[(string_literal) (character_literal)] @text
[(line_comment) (block_comment)] @comment
[(annotation) (marker_annotation)] @decorator
