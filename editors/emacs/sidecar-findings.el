;;; sidecar-findings.el --- Sidecar's findings in Flymake  -*- lexical-binding: t; -*-

;;; Commentary:

;; The Flymake backend, and applying the edits that the server proposes.

;;; Code:

(require 'flymake)
(require 'seq)
(require 'sidecar-server)

(defvar-local sidecar--findings nil
  "This buffer's findings.  Each is (START END DIAGNOSTIC), with markers.")

(defvar-local sidecar--report-function nil
  "What Flymake last gave the backend to report with.")

(defvar-local sidecar--displaced-backends nil
  "If Sidecar turned Flymake on, a list of one item: the backends that it had.")

(defun sidecar--flymake-diagnostic (finding)
  "FINDING as a Flymake diagnostic."
  (pcase-let ((`(,start ,end ,diagnostic) finding))
    (flymake-make-diagnostic (current-buffer) (marker-position start) (marker-position end)
                             (pcase (plist-get diagnostic :severity) (1 :error) (2 :warning) (_ :note))
                             (format "sidecar [%s]: %s" (plist-get diagnostic :code) (plist-get diagnostic :message)))))

(defun sidecar-flymake (report-function &rest _)
  "A Flymake backend that gives REPORT-FUNCTION this buffer's findings."
  (setq sidecar--report-function report-function)
  (save-restriction
    (widen)
    (funcall report-function (mapcar #'sidecar--flymake-diagnostic sidecar--findings)
             :region (cons (point-min) (point-max)))))

(defun sidecar--show-findings ()
  "Bring Flymake up to date with this buffer's findings."
  (cond ((and flymake-mode (memq #'sidecar-flymake (flymake-running-backends)))
         (sidecar-flymake sidecar--report-function))
        ((not sidecar--findings))
        (flymake-mode
         (add-hook 'flymake-diagnostic-functions #'sidecar-flymake nil t)
         (flymake-start))
        ((not sidecar--displaced-backends)
         ;; Other backends may run the file's code, and the user has not asked for them.
         (setq sidecar--displaced-backends (list flymake-diagnostic-functions))
         (setq-local flymake-diagnostic-functions (list #'sidecar-flymake))
         (flymake-mode)
         (flymake-start))))

(defun sidecar--rejoin-flymake ()
  "Add the backend again: Eglot replaces them all when it starts or stops."
  (add-hook 'flymake-diagnostic-functions #'sidecar-flymake nil t)
  (when (and flymake-mode sidecar--findings)
    (flymake-start)))

(defun sidecar--leave-flymake ()
  "Remove this buffer's findings, and leave Flymake as it was."
  (setq sidecar--findings nil)
  (sidecar--show-findings)
  (remove-hook 'flymake-diagnostic-functions #'sidecar-flymake t)
  (when (and sidecar--displaced-backends (not (remq t flymake-diagnostic-functions)))
    (flymake-mode -1)
    (setq-local flymake-diagnostic-functions (remq #'sidecar-flymake (car sidecar--displaced-backends))))
  (setq sidecar--displaced-backends nil))

(cl-defmethod sidecar--handle (server (_method (eql 'textDocument/publishDiagnostics)) params)
  "Show the findings in PARAMS, if SERVER placed them in the buffer's present text."
  (when-let* ((buffer (get-file-buffer (sidecar--file-of (plist-get params :uri)))))
    (with-current-buffer buffer
      (when (and (eq sidecar--attached server)
                 (or (seq-empty-p (plist-get params :diagnostics))
                     (eql (plist-get params :version) (buffer-chars-modified-tick))))
        (setq sidecar--findings
              (mapcar (lambda (diagnostic)
                        (pcase-let ((`(,start ,end) (sidecar--region-of (plist-get diagnostic :range))))
                          (list (copy-marker start t) (copy-marker end) diagnostic)))
                      (plist-get params :diagnostics)))
        (sidecar--show-findings)))))

(defconst sidecar--max-diagnostics 5000
  "The most diagnostics that a review is sent.")

(defun sidecar--evidence ()
  "The gravest of what other Flymake backends have reported in files, as a vector."
  (let (reported)
    (dolist (buffer (buffer-list))
      (with-current-buffer buffer
        (when (and flymake-mode (sidecar--plain-file-p))
          (dolist (diagnostic (without-restriction (flymake-diagnostics)))
            (unless (eq (flymake-diagnostic-backend diagnostic) #'sidecar-flymake)
              (push (sidecar--reported diagnostic) reported))))))
    (vconcat (seq-take (seq-sort-by (lambda (each) (plist-get each :severity)) #'< reported)
                       sidecar--max-diagnostics))))

(defun sidecar--reported (diagnostic)
  "The Flymake DIAGNOSTIC of this buffer, as the server takes it."
  (let ((type (flymake-diagnostic-type diagnostic)))
    (list :uri (sidecar--uri-of buffer-file-name)
          :range (sidecar--range-of (flymake-diagnostic-beg diagnostic) (flymake-diagnostic-end diagnostic))
          :message (substring-no-properties (flymake-diagnostic-text diagnostic))
          :severity (pcase (or (get type 'flymake-category) type) ('flymake-warning 2) ('flymake-note 3) (_ 1))
          :source "Flymake")))

(defun sidecar--choose (prompt items describe)
  "Ask with PROMPT for one of ITEMS, each shown as DESCRIBE gives it."
  (let ((choices (seq-map-indexed (lambda (item index) (cons (format "%d. %s" (1+ index) (funcall describe item)) item))
                                  items))
        (completion-styles (cons 'substring completion-styles)))
    (cdr (assoc (completing-read (format-prompt prompt (caar choices))
                                 (lambda (text predicate action)
                                   (if (eq action 'metadata)
                                       '(metadata (display-sort-function . identity))
                                     (complete-with-action action choices text predicate)))
                                 nil t nil nil (caar choices))
                choices))))

(defun sidecar--finding-here ()
  "The diagnostic of the finding at point, else on this line.
Ask if there are several."
  (cl-flet ((touching (from to)
              (seq-filter (lambda (finding) (and (<= (car finding) to) (>= (cadr finding) from))) sidecar--findings)))
    (let ((diagnostics (mapcar #'caddr (or (touching (point) (point))
                                           (touching (pos-bol) (pos-eol))
                                           (user-error "No Sidecar finding on this line")))))
      (if (cdr diagnostics)
          (sidecar--choose "Finding" diagnostics (lambda (each) (car (split-string (plist-get each :message) "\n"))))
        (car diagnostics)))))

(defun sidecar--id-of (diagnostic)
  "The id of the finding that DIAGNOSTIC shows."
  (plist-get (plist-get diagnostic :data) :findingId))

;;;; Edits

(defun sidecar--edit-text (uri edits)
  "Make the LSP text EDITS in a buffer that visits URI, as one step for `undo'."
  (with-current-buffer (find-file-noselect (sidecar--file-of uri))
    (let ((changes (mapcar (lambda (edit) (cons (plist-get edit :newText) (sidecar--region-of (plist-get edit :range))))
                           edits)))
      (save-excursion
        (save-restriction
          (widen)
          (atomic-change-group
            ;; From the end, so that no edit moves the next.
            (pcase-dolist (`(,text ,start ,end) (nreverse (seq-sort-by #'cadr #'< changes)))
              (delete-region start end)
              (goto-char start)
              ;; A buffer's lines end in \n whatever its file's do.
              (insert (string-replace "\r\n" "\n" text)))))))))

(defun sidecar--apply-edit (edit)
  "Make the changes in the LSP workspace EDIT.
The changed buffers are left unsaved."
  (cl-loop for (uri edits) on (plist-get edit :changes) by #'cddr
           do (sidecar--edit-text (substring (symbol-name uri) 1) edits))
  (seq-doseq (change (plist-get edit :documentChanges))
    (let ((file (and (plist-get change :uri) (sidecar--file-of (plist-get change :uri)))))
      (pcase (plist-get change :kind)
        ("create" (make-directory (file-name-directory file) t)
         ;; An empty file too must be offered for saving.
         (with-current-buffer (find-file-noselect file) (set-buffer-modified-p t)))
        ("delete" (delete-file file t))
        (_ (sidecar--edit-text (plist-get (plist-get change :textDocument) :uri) (plist-get change :edits)))))))

(cl-defmethod sidecar--handle (_server (_method (eql 'workspace/applyEdit)) params)
  "Make the edit in PARAMS, which a command of the user has asked for."
  (sidecar--apply-edit (plist-get params :edit))
  '(:applied t))

(provide 'sidecar-findings)
;;; sidecar-findings.el ends here
