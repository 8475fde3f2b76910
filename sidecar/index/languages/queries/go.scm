(function_declaration name: (_) @function) @definition
(method_declaration name: (_) @method) @definition
(method_declaration receiver: (parameter_list (parameter_declaration type: [
  (type_identifier) @owner
  (generic_type type: (_) @owner)
  (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])])))
[(type_spec name: (_) @type) (type_alias name: (_) @type)] @definition
(type_spec name: (_) @struct type: (struct_type))
(type_spec name: (_) @interface type: (interface_type))
(method_elem name: (_) @method) @definition
(field_declaration (field_identifier) @field) @definition
(const_spec (identifier) @constant) @definition
(var_spec (identifier) @variable) @definition

(ERROR "func" . (identifier) @function @definition)

[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @text
(comment) @comment
