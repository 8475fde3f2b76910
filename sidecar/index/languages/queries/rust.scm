(mod_item name: (_) @module) @definition
[(struct_item name: (_) @struct) (union_item name: (_) @struct)] @definition
(enum_item name: (_) @enum) @definition
(enum_variant name: (_) @constant) @definition
(field_declaration name: (_) @field) @definition
(trait_item name: (_) @trait) @definition
[(type_item name: (_) @type) (associated_type name: (_) @type)] @definition
[(function_item name: (_) @function) (function_signature_item name: (_) @function)] @definition
[(const_item name: (_) @constant) (static_item name: (_) @variable)] @definition
(macro_definition name: (_) @macro) @definition
(impl_item type: [
  (type_identifier) @scope
  (primitive_type) @scope
  (scoped_type_identifier name: (_) @scope)
  (generic_type type: [(type_identifier) @scope (scoped_type_identifier name: (_) @scope)])
  (reference_type type: [(type_identifier) @scope (primitive_type) @scope (generic_type type: (_) @scope)])
  (dynamic_type trait: (type_identifier) @scope)]) @definition

(ERROR "fn" . (identifier) @function @definition)

[(string_literal) (raw_string_literal) (char_literal)] @text
[(line_comment) (block_comment)] @comment
(attribute_item) @decorator
